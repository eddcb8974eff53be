#include "store/survey.h"

#include "store/batches.h"
#include "store/index.h"
#include "store/setups.h"

/* 1 if the entry of TABLE_NAMES stands for a series to visit. */
static int describe(const struct scan *entry, const char *task, struct surveyed *out)
{
	struct txn *txn = entry->txn;
	const struct machine *machine;
	struct series_info info;
	struct batch batch;
	struct digest id;

	if (entry->key.mv_size != sizeof(uint64_t) + sizeof(id))
		return fail_damaged(txn, "a task's list of series");
	memcpy(&id, (const char *)entry->key.mv_data + sizeof(uint64_t), sizeof(id));
	if (series_get(txn, &id, &info) < 0)
		return failure(txn->err);
	if (!*info.backend || (task && !streq(info.task, task)))
		return 0;
	if (batch_get(txn, info.batch, &batch) < 0 || machine_get(txn, &info.setup, &machine) < 0)
		return failure(txn->err);
	*out = (struct surveyed){
		.id = id,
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
		int wanted = describe(&scan, task, &series);

		if (wanted < 0 || (wanted && visit(&series, context) < 0))
			return failure(txn->err);
	}
	return more;
}

static int visit_rank(const struct scan *entry, int (*visit)(json_t *trial, void *context),
		      void *context)
{
	struct txn *txn = entry->txn;
	autojson *trial = NULL;
	autotext text = { 0 };
	struct rank rank;

	if (rank_decode(entry, &rank) < 0)
		return failure(txn->err);
	if (rank.tier != TIER_TRIAL)
		return 0;
	text_printf(&text, "{\"config\":%s,\"status\":\"ok\",%s}", rank.config, rank.timing);
	if (text_check(&text, txn->err) < 0 ||
	    record_parse_json(txn, text.data, text.length, &trial) < 0 ||
	    json_put(trial, "score", json_real(rank.score), txn->err) < 0 ||
	    json_put(trial, "number", json_integer((json_int_t)rank.number), txn->err) < 0)
		return failure(txn->err);
	return visit(trial, context);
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
