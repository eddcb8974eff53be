/* The answer when no record is usable, unless the store knows better than to give it. */
#include "store/lookup/review.h"

/* One that fails to build or to start may lack what the asker has, and fails loudly if not. */
static int check_failure(enum trial_status status, struct error *err)
{
	if (status == TRIAL_COMPILE || status == TRIAL_LAUNCH)
		return 0;
	return fail(err, ERR_NO_ANSWER, "it failed at this shape, as %s%s",
		    trial_status_name(status),
		    status == TRIAL_TIMEOUT ? ": it hangs, or needs a longer --trial-timeout" : "");
}

/* A crash or a hang may be one machine's alone, so only those like the asker's have a say. */
static int check_runs(const struct search *search, const json_t *config)
{
	struct key prefix = index_prefix(&search->place.family, &search->levels[0]);
	const struct digest *source = &search->query->shape->task->source_hash;
	struct txn *txn = search->txn;
	autoscan scan = { 0 };
	int more;

	index_add_sizes(&prefix, &search->place);
	if (scan_start(&scan, txn, TABLE_INDEX, &prefix) < 0)
		return failure(txn->err);
	while ((more = scan_next(&scan)) > 0) {
		enum trial_status status = TRIAL_OK;
		struct index_entry entry;
		int failed = index_decode(&scan, &entry);

		if (failed == 0 && entry.batch.is_live &&
		    digest_equal(&entry.machine->setup.source, source))
			failed = config_get_failure(txn, &entry.header.series, config, &status);
		if (failed < 0 || (failed && check_failure(status, txn->err) < 0))
			return failure(txn->err);
	}
	return more;
}

/* What is unfit to be lent here is no better for being the default. */
static int check_surroundings(const struct search *search, const struct digest *id)
{
	autojson *check = NULL;
	int found = nearby_find_fault(search->txn, asked_scope(search),
				      &search->query->shape->task->domain, id, &check);

	if (found <= 0)
		return found;
	return fail(search->txn->err, ERR_NO_ANSWER,
		    "it failed a check near this shape (%s); tune this shape to check it here",
		    json_get_string(check, "reason"));
}

/* Runs that vary at a nearby shape say more than a task's silence about this one. */
static int check_default(const struct search *search, const json_t *config, bool *varies)
{
	const struct scope scope = asked_scope(search);
	struct txn *txn = search->txn;
	struct digest id;
	int found;

	if (config_id_of_json(config, &id, txn->err) < 0 ||
	    config_check_verdicts(txn, scope, &id, AT_SHAPE, varies) < 0 ||
	    check_runs(search, config) < 0 || check_surroundings(search, &id) < 0 ||
	    (found = verdict_find(txn, scope, VERDICT_VARIES, &id, IN_REACH)) < 0)
		return failure(txn->err);
	*varies = found;
	return check_repeats(txn, search->query, *varies);
}

int text_add_checked_default(const struct search *search, struct text *text)
{
	const struct query *query = search->query;
	struct error *err = search->txn->err;
	autoworkload *workload = NULL;
	autotext spelling = { 0 };
	autotext traits = { 0 };
	autojson *json = NULL;
	struct config config, plain;
	bool varies = false;

	if (workload_new(query->shape, query->target, &workload, err) < 0)
		return failure(err);
	if (workload_default(workload, &plain, err) < 0 ||
	    filter_default(&query->filter, workload, &config, err) < 0)
		return err->kind == ERR_NO_ANSWER ? fail_at(err, "there is no usable record")
						  : failure(err);
	json = config_to_json(workload, &config);
	if (check_default(search, json, &varies) < 0)
		return err->kind == ERR_NO_ANSWER
			       ? fail_at(err,
					 "there is no usable record, and the default will not do")
			       : failure(err);
	text_add_json(&spelling, json, JSON_COMPACT);
	text_add_seen_traits(&traits, workload, &config, varies);
	if (text_check(&spelling, err) < 0 || text_check(&traits, err) < 0)
		return failure(err);
	text_add_answer(text, &(struct answer){ .config = spelling.data,
						.traits = traits.data,
						.adapted = !config_equal(&config, &plain),
						.skipped = search->first_skip.kind
								   ? search->first_skip.message
								   : NULL });
	return 0;
}
