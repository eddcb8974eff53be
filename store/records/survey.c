#include "store/records/survey.h"

#include "store/records/batches.h"
#include "store/records/setups.h"
#include "store/records/survey_entry.h"

int survey_get(struct txn *txn, const struct digest *id, struct surveyed *out)
{
	struct key key = key_of(id, sizeof(*id));
	const struct machine *machine;
	struct series_info info;
	struct batch batch;
	MDB_val value;
	int found = table_get(txn, TABLE_SERIES, &key, &value);

	if (found <= 0)
		return found;
	if (series_decode(txn, &(MDB_val){ key.length, key.bytes }, &value, &info) < 0 ||
	    batch_get(txn, info.batch, &batch) < 0 || machine_get(txn, &info.setup, &machine) < 0)
		return failure(txn->err);
	*out = (struct surveyed){
		.id = *id,
		.task = info.task,
		.backend = info.backend,
		.shape = info.shape,
		.setup = &machine->setup,
		.target = machine->target,
		.is_imported = info.batch != NO_BATCH,
		.package = batch.is_package ? batch.name : NULL,
	};
	return batch.is_live;
}

int survey_name_entry(const struct scan *entry, const char *task, struct surveyed *out)
{
	struct digest id;
	int found;

	if (entry->key.mv_size != sizeof(uint64_t) + sizeof(id))
		return fail_damaged(entry->txn, "a task's list of series");
	memcpy(&id, (const char *)entry->key.mv_data + sizeof(uint64_t), sizeof(id));
	found = survey_get(entry->txn, &id, out);
	return found <= 0 ? found : !task || streq(out->task, task);
}

int survey_series(struct txn *txn, const char *task,
		  int (*visit)(const struct surveyed *series, void *context), void *context)
{
	struct key prefix = task ? names_prefix(task) : key_of("", 0);
	autoscan scan = { 0 };
	int more;

	if (scan_start(&scan, txn, TABLE_NAMES, &prefix) < 0)
		return failure(txn->err);
	while ((more = scan_next(&scan)) > 0) {
		struct surveyed series;
		int wanted = survey_name_entry(&scan, task, &series);

		if (wanted < 0 || (wanted && *series.backend && visit(&series, context) < 0))
			return failure(txn->err);
	}
	return more;
}

int survey_rank_entry(const struct scan *entry, enum tier tier, json_t **out)
{
	struct txn *txn = entry->txn;
	autojson *trial = NULL;
	autotext text = { 0 };
	struct rank rank;

	if (rank_decode(entry, &rank) < 0)
		return failure(txn->err);
	if (rank.tier != tier)
		return 0;
	text_printf(&text, "{\"config\":%s,\"status\":\"ok\",%s}", rank.config, rank.timing);
	if (text_check(&text, txn->err) < 0 ||
	    record_parse_json(txn, text.data, text.length, &trial) < 0 ||
	    json_put(trial, "score", json_real(rank.score), txn->err) < 0 ||
	    json_put(trial, "number", json_integer((json_int_t)rank.number), txn->err) < 0)
		return failure(txn->err);
	*out = STEAL(trial);
	return 1;
}

static int visit_rank(const struct scan *entry, int (*visit)(json_t *trial, void *context),
		      void *context)
{
	autojson *trial = NULL;
	int found = survey_rank_entry(entry, TIER_TRIAL, &trial);

	return found <= 0 ? found : visit(trial, context);
}

int survey_trials(struct txn *txn, const struct surveyed *series,
		  int (*visit)(json_t *trial, void *context), void *context)
{
	struct key prefix = key_of(&series->id, sizeof(series->id));
	autoscan scan = { 0 };
	int more = series_each_record(txn, &series->id, visit, context);

	if (more != 0)
		return MIN(more, 0);
	if (scan_start(&scan, txn, TABLE_RANKS, &prefix) < 0)
		return failure(txn->err);
	while ((more = scan_next(&scan)) > 0)
		if (visit_rank(&scan, visit, context) < 0)
			return failure(txn->err);
	return more;
}

/* A package has no record of the race, only its places among the ranks. */
static int add_ranked_places(struct txn *txn, const struct key *series, json_t *places)
{
	autoscan scan = { 0 };
	int more;

	if (scan_start(&scan, txn, TABLE_RANKS, series) < 0)
		return failure(txn->err);
	while ((more = scan_next(&scan)) > 0) {
		json_t *place = NULL;
		int found = survey_rank_entry(&scan, TIER_PLAYOFF, &place);

		if (found <= 0)
			return found;
		if (json_push(places, place, txn->err) < 0)
			return failure(txn->err);
	}
	return more;
}

int survey_playoff(struct txn *txn, const struct digest *id, json_t *places)
{
	struct key prefix = key_of(id, sizeof(*id));
	autojson *record = NULL;

	if (playoff_get_latest(txn, id, &record) < 0)
		return failure(txn->err);
	if (!record)
		return add_ranked_places(txn, &prefix, places);
	return json_array_extend(places, json_object_get(record, "places")) < 0
		       ? fail_damaged(txn, "a play-off")
		       : 0;
}
