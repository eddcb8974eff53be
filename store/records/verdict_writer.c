#include "store/records/verdict_writer.h"

#include "store/records/index.h"
#include "store/records/journal.h"

#define BACKLOG_FLAG "unshared_verdicts"

static bool outdates(const json_t *range, const json_t *other)
{
	int64_t time = json_get_integer(range, "time"), others = json_get_integer(other, "time");
	autofree char *text = json_dumps(range, JSON_COMPACT);
	autofree char *other_text = json_dumps(other, JSON_COMPACT);

	return time != others ? time > others : strcmp(text, other_text) > 0;
}

/* 1 if @verdict adds nothing to the entry. Between equals, the choice must not rest on order. */
static int is_implied(const struct scan *entry, const struct verdict *verdict)
{
	autojson *json = NULL;
	struct verdict kept;

	if (verdict_decode(entry->txn, &entry->value, &json, &kept) < 0)
		return failure(entry->txn->err);
	if (verdict->kind == VERDICT_RANGE)
		return !outdates(verdict->range, json);
	if (verdict->max_growth != kept.max_growth)
		return !growth_outranks(verdict->max_growth, kept.max_growth);
	if (verdict->has_fault != kept.has_fault)
		return kept.has_fault;
	return strcmp(verdict->reason, kept.reason) >= 0;
}

/* A package must stand alone, and the store's own verdicts must outlast any package. */
static int is_known(struct txn *txn, const struct key *key, const struct verdict *verdict,
		    uint64_t batch)
{
	autoscan scan = scan_of(txn, TABLE_VERDICTS, key);
	struct batch own;
	int more;

	if (batch_get(txn, batch, &own) < 0)
		return failure(txn->err);
	while ((more = scan_next(&scan)) > 0) {
		int found = verdict_batch(&scan) == batch;

		if (!found && !own.is_package)
			found = verdict_counts(&scan, true);
		if (found > 0)
			found = is_implied(&scan, verdict);
		if (found != 0)
			return found;
	}
	return more;
}

static int put(struct txn *txn, json_t *json, uint64_t batch, struct key *key)
{
	struct verdict verdict;
	struct key whole;
	int known;

	if (verdict_from_json(json, &verdict, txn->err) < 0 || verdict_key(json, key, txn->err) < 0)
		return failure(txn->err);
	known = is_known(txn, key, &verdict, batch);
	if (known != 0)
		return MIN(known, 0);
	whole = *key;
	key_add_number(&whole, batch);
	return table_put_json(txn, TABLE_VERDICTS, &whole, json) < 0 ? failure(txn->err) : 1;
}

int verdict_put(struct txn *txn, json_t *verdict, uint64_t batch)
{
	struct key key;

	return put(txn, verdict, batch, &key);
}

/* The fleet gets no trials from before a host joined, but must not serve what they ruled out. */
static int share(struct txn *txn, const struct key *key)
{
	int is_on = journal_is_on(txn);
	uint64_t number;

	if (is_on < 0)
		return is_on;
	return is_on ? journal_add(txn, ENTRY_VERDICT, key, &number)
		     : counter_set(txn, BACKLOG_FLAG, true);
}

static int add(struct txn *txn, const struct verdict *verdict, bool is_shared)
{
	autojson *json = verdict_to_json(verdict);
	struct key key;
	int is_new = put(txn, json, NO_BATCH, &key);

	return is_new > 0 && is_shared ? share(txn, &key) : MIN(is_new, 0);
}

int verdict_add(struct txn *txn, const struct verdict *verdict, bool is_shared)
{
	struct verdict fault = *verdict;

	fault.kind = VERDICT_NEARBY_FAULT;
	if (add(txn, verdict, is_shared) < 0)
		return failure(txn->err);
	return verdict->has_fault ? add(txn, &fault, is_shared) : 0;
}

/* Without the trial's reason, which is for its owner alone. */
int verdict_add_implied(struct txn *txn, const struct digest *series,
			const struct stored_trial *trial, bool is_shared)
{
	bool is_wrong = trial->outcome.status == TRIAL_WRONG;
	const struct machine *machine;
	struct series_info info;

	if (!is_wrong && !(trial->outcome.status == TRIAL_OK && trial->outcome.varies))
		return 0;
	if (series_get(txn, series, &info) < 0 || machine_get(txn, &info.setup, &machine) < 0)
		return failure(txn->err);
	return verdict_add(txn,
			   &(struct verdict){ .kind = is_wrong ? VERDICT_WRONG : VERDICT_VARIES,
					      .shape_key = info.shape_key,
					      .source = machine->setup.source,
					      .config = trial->config },
			   is_shared);
}

int verdicts_share_backlog(struct txn *txn)
{
	uint64_t has_backlog, number;
	autoscan scan = scan_of(txn, TABLE_VERDICTS, NULL);
	int more;

	if (counter_get(txn, BACKLOG_FLAG, &has_backlog) < 0)
		return failure(txn->err);
	if (!has_backlog)
		return 0;
	while ((more = scan_next(&scan)) > 0) {
		struct key key = key_copy(&scan.key);

		key.length -= MIN(key.length, sizeof(uint64_t));
		if (verdict_batch(&scan) == NO_BATCH &&
		    journal_add(txn, ENTRY_VERDICT, &key, &number) < 0)
			return failure(txn->err);
	}
	return more < 0 ? more : counter_set(txn, BACKLOG_FLAG, false);
}
