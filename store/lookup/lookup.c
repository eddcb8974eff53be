#include "store/lookup/lookup.h"

#include "store/lookup/candidate.h"
#include "store/lookup/choose.h"
#include "store/lookup/range_candidates.h"
#include "store/lookup/regions.h"
#include "store/lookup/review.h"
#include "store/records/trials.h"

/* A default that did not build or start here may do so for the asker, who would notice if not. */
static int check_failure(enum trial_status status, struct error *err)
{
	if (status == TRIAL_COMPILE || status == TRIAL_LAUNCH)
		return 0;
	return fail(err, ERR_NO_ANSWER, "it failed at this shape, as %s%s",
		    trial_status_name(status),
		    status == TRIAL_TIMEOUT ? ": it hangs, or needs a longer --trial-timeout" : "");
}

/* A crash or a hang may be one machine's alone, so only machines like the asker's count. */
static int check_runs(const struct lookup *lookup, const json_t *config)
{
	struct key prefix = index_prefix(&lookup->shape_key.family, &lookup->levels[0]);
	const struct digest *source = &lookup->query->shape->task->source_hash;
	struct txn *txn = lookup->txn;
	autoscan scan = { 0 };
	int more;

	index_add_sizes(&prefix, &lookup->shape_key);
	scan = scan_of(txn, TABLE_INDEX, &prefix);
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

/* A config that failed a check near this shape is refused, even if it is the default. */
static int check_surroundings(const struct lookup *lookup, const struct digest *id)
{
	autojson *check = NULL;
	int found = nearby_find_fault(lookup->txn, asked_scope(lookup),
				      &lookup->query->shape->task->domain, id, &check);

	if (found <= 0)
		return found;
	return fail(lookup->txn->err, ERR_NO_ANSWER,
		    "it failed a check near this shape (%s); tune this shape to check it here",
		    json_get_string(check, "reason"));
}

/* A default whose runs varied at a nearby shape is taken to vary at this one too. */
static int check_default(const struct lookup *lookup, const json_t *config, bool *varies)
{
	const struct scope scope = asked_scope(lookup);
	struct txn *txn = lookup->txn;
	struct digest id;
	int found;

	if (config_id_of_json(config, &id, txn->err) < 0 ||
	    config_check_verdicts(txn, scope, &id, AT_SHAPE, varies) < 0 ||
	    check_runs(lookup, config) < 0 || check_surroundings(lookup, &id) < 0 ||
	    (found = verdict_find(txn, scope, VERDICT_VARIES, &id, IN_REACH)) < 0)
		return failure(txn->err);
	*varies = found;
	return check_repeats(txn, lookup->query, *varies);
}

/* ERR_NO_ANSWER if the store knows the default to be unfit for the query. */
static int take_default(const struct lookup *lookup, struct answer *out)
{
	const struct query *query = lookup->query;
	struct error *err = lookup->txn->err;
	autoworkload *workload = NULL;
	bool varies = false;

	if (workload_new(query->shape, query->target, &workload, err) < 0 ||
	    answer_set_default(out, workload, &query->filter, err) < 0)
		return failure(err);
	if (check_default(lookup, out->config, &varies) < 0)
		return err->kind == ERR_NO_ANSWER
			       ? fail_at(err,
					 "there is no usable record, and the default will not do")
			       : failure(err);
	out->properties.reproducible &= !varies;
	return 0;
}

static int answer_with_default(const struct lookup *lookup, enum match required, struct answer *out)
{
	const char *skipped = out->skipped;
	struct error *err = lookup->txn->err;

	if (lookup->query->tvm)
		return fail(err, ERR_NO_ANSWER, "there is no usable record of this workload%s%s",
			    skipped ? ": " : "", skipped ? skipped : "");
	if (answer_require(out, required, err) == 0)
		return take_default(lookup, out);
	if (skipped) {
		const struct error unmet = *err;

		error_set(err, unmet.kind, "%s; one was skipped: %s", unmet.message, skipped);
	}
	return failure(err);
}

/* An imported config gets its properties here, and the task's spelling, such as 1 for 1.0. */
static int take_config(struct lookup *lookup, const struct candidate *winner, struct answer *out)
{
	struct review *review;

	if (lookup->query->tvm || (winner->batch.id == NO_BATCH && winner->rank.properties)) {
		out->printed.config = winner->rank.config;
		out->printed.properties = winner->rank.properties;
		return 0;
	}
	if (review_find(lookup, winner->machine->target, &winner->rank, &review) < 0 ||
	    answer_set_config(out, lookup->workload, &review->picks, lookup->txn->err) < 0)
		return failure(lookup->txn->err);
	out->properties.reproducible &= !winner->varies;
	return 0;
}

int lookup_best(struct txn *txn, const struct query *query, enum match required, struct answer *out)
{
	autolookup lookup = { .txn = txn, .query = query };
	const struct candidate *winner;
	int is_from_range;

	if (lookup_choose(&lookup, &winner) < 0 ||
	    (is_from_range = regions_answer(&lookup, winner, lookup_best, out)) < 0)
		return failure(txn->err);
	if (is_from_range)
		return answer_require(out, required, txn->err);
	out->skipped = STEAL(lookup.first_skip);
	if (!winner)
		return answer_with_default(&lookup, required, out);
	if (take_config(&lookup, winner, out) < 0)
		return failure(txn->err);
	out->match = lookup.level->match;
	out->exact_shape = winner->distance == 1;
	out->stale = winner->stale;
	out->origin = candidate_origin(winner);
	out->printed.timing = winner->rank.timing;
	out->printed.shape = winner->shape;
	return answer_require(out, required, txn->err);
}

int lookup_best_rank(struct txn *txn, const struct query *query, struct digest *series,
		     uint64_t *number)
{
	autolookup lookup = { .txn = txn, .query = query };
	const struct candidate *winner;
	int found = lookup_choose(&lookup, &winner);

	if (found > 0) {
		*series = winner->header.series;
		*number = winner->rank.number;
	}
	return found;
}

int lookup_check_answer(struct txn *txn, const struct query *query, const struct answer *answer)
{
	bool is_lent = !answer->exact_shape && answer->match != MATCH_DEFAULT;
	struct lookup lookup = { .query = query };
	bool varies = false;
	struct digest id;

	if (!query->shape)
		return 0;
	if (answer->regions.count > 0)
		return regions_check_answer(txn, query, answer);
	lookup.shape_key = shape_key_of(query->shape);
	if (config_id_of_json(answer->config, &id, txn->err) < 0 ||
	    config_check_verdicts(txn, asked_scope(&lookup), &id, is_lent ? IN_REACH : AT_SHAPE,
				  &varies) < 0)
		return failure(txn->err);
	return check_repeats(txn, query, varies);
}

int lookup_check_for_range(struct txn *txn, const struct query *query, json_t *config)
{
	const struct range_box whole = range_bounds(query->range);

	return region_check_verdicts(
		txn, query,
		(struct ranged_shape){ query->range, query->shape, query->target, NULL }, &whole,
		&query->shape->task->source_hash, config);
}
