#include "store/lookup/lookup.h"

#include "store/lookup/choose.h"
#include "store/lookup/default_answer.h"
#include "store/lookup/review.h"

static int answer_with_default(const struct lookup *lookup, enum match required, struct answer *out)
{
	const char *skipped = out->skipped;
	struct error *err = lookup->txn->err;

	if (lookup->query->tvm)
		return fail(err, ERR_NO_ANSWER, "there is no usable record of this workload%s%s",
			    skipped ? ": " : "", skipped ? skipped : "");
	if (answer_require(out, required, err) == 0)
		return lookup_default(lookup, out);
	if (skipped) {
		const struct error unmet = *err;

		error_set(err, unmet.kind, "%s; one was skipped: %s", unmet.message, skipped);
	}
	return failure(err);
}

/* An imported config is spelt as the task spells it, such as 1 for 1.0, and gets its properties
 * here.
 */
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

static struct answer_origin origin_of(const struct candidate *winner)
{
	const struct setup *setup = &winner->machine->setup;

	return (struct answer_origin){
		.target = setup->target,
		.package = winner->batch.is_package ? winner->batch.name : NULL,
		.version = winner->batch.is_package ? winner->batch.version : NULL,
		.method = setup->method,
		.compiler = setup->compiler,
		.driver = setup->driver,
	};
}

int lookup_best(struct txn *txn, const struct query *query, enum match required, struct answer *out)
{
	autolookup lookup = { .txn = txn, .query = query };
	const struct candidate *winner;

	if (lookup_choose(&lookup, &winner) < 0)
		return failure(txn->err);
	out->skipped = STEAL(lookup.first_skip);
	if (!winner)
		return answer_with_default(&lookup, required, out);
	if (take_config(&lookup, winner, out) < 0)
		return failure(txn->err);
	out->match = lookup.level->match;
	out->exact_shape = winner->distance == 1;
	out->stale = winner->stale;
	out->origin = origin_of(winner);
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

int lookup_check_config(struct txn *txn, const struct query *query, const json_t *config,
			bool is_lent)
{
	struct lookup lookup = { .query = query };
	bool varies = false;
	struct digest id;

	if (!query->shape)
		return 0;
	lookup.shape_key = shape_key_of(query->shape);
	if (config_id_of_json(config, &id, txn->err) < 0 ||
	    config_check_verdicts(txn, asked_scope(&lookup), &id,
				  is_lent && !query->shape->task->is_external ? IN_REACH : AT_SHAPE,
				  &varies) < 0)
		return failure(txn->err);
	return check_repeats(txn, query, varies);
}
