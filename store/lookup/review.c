#include "store/lookup/review.h"

#include <search.h>

void reviews_free(struct search *search)
{
	tdestroy(STEAL(search->reviews), free);
}

/* What the asker does not say of its machine rules nothing out. */
static int need_workload(struct search *search, const struct target *origin)
{
	struct target seen_as = *search->query->target;

	target_borrow_facts(&seen_as, origin);
	if (search->workload &&
	    memcmp(seen_as.facts, search->seen_as.facts, sizeof(seen_as.facts)) == 0)
		return 0;
	reviews_free(search);
	workload_free(STEAL(search->workload));
	search->seen_as = seen_as;
	return workload_new(search->query->shape, &search->seen_as, &search->workload,
			    search->txn->err);
}

static int fail_wrong(struct error *err, enum extent extent)
{
	return fail(err, ERR_NO_ANSWER, "it was found wrong at this shape%s",
		    extent == IN_REACH ? " or one near it" : "");
}

int config_check_verdicts(struct txn *txn, struct scope scope, const struct digest *config,
			  enum extent extent, bool *varies)
{
	int found = verdict_find(txn, scope, VERDICT_WRONG, config, extent);

	if (found > 0)
		return fail_wrong(txn->err, extent);
	if (found == 0)
		found = verdict_find(txn, scope, VERDICT_VARIES, config, extent);
	*varies |= found > 0;
	return MIN(found, 0);
}

int check_repeats(struct txn *txn, const struct query *query, bool varies)
{
	return varies && query->filter.reproducible ? fail(txn->err, ERR_NO_ANSWER, VARIES_REASON)
						    : 0;
}

int lookup_check_config(struct txn *txn, const struct query *query, const json_t *config,
			bool is_lent)
{
	struct search search = { .query = query };
	bool varies = false;
	struct digest id;

	if (!query->shape)
		return 0;
	if (place_of_shape(query->shape, &search.place, txn->err) < 0 ||
	    config_id_of_json(config, &id, txn->err) < 0 ||
	    config_check_verdicts(txn, asked_scope(&search), &id,
				  is_lent && !query->shape->task->is_external ? IN_REACH : AT_SHAPE,
				  &varies) < 0)
		return failure(txn->err);
	return check_repeats(txn, query, varies);
}

static int check_not_failed_here(struct search *search, const struct config *config)
{
	autojson *json = search->own_count > 0 ? config_to_json(search->workload, config) : NULL;

	for (size_t i = 0; i < search->own_count; i++) {
		enum trial_status status;
		int failed = config_get_failure(search->txn, &search->own_series[i], json, &status);

		if (failed != 0)
			return failed < 0 ? failed
					  : fail(search->txn->err, ERR_NO_ANSWER,
						 "it failed with this shape on this machine");
	}
	return 0;
}

static int judge(struct search *search, const struct rank *rank, struct review *review)
{
	struct txn *txn = search->txn;

	if (rank_read_config(txn, rank, search->workload, &review->picks) < 0 ||
	    filter_check(&search->query->filter, search->workload, &review->picks, txn->err) < 0 ||
	    config_id(&search->scanner, rank->config, &review->id, txn->err) < 0 ||
	    config_check_verdicts(txn, asked_scope(search), &review->id, AT_SHAPE,
				  &review->varies) < 0)
		return failure(txn->err);
	return check_not_failed_here(search, &review->picks);
}

static int by_config(const void *a, const void *b)
{
	return strcmp(((const struct review *)a)->config, ((const struct review *)b)->config);
}

int review_find(struct search *search, const struct target *origin, const struct rank *rank,
		struct review **out)
{
	struct review draft = { .config = rank->config }, *review;
	struct error *err = search->txn->err;
	const char *objection;
	void *node;
	int status;

	if (need_workload(search, origin) < 0)
		return failure(err);
	node = tfind(&draft, &search->reviews, by_config);
	if (node) {
		*out = *(struct review **)node;
		return 0;
	}
	status = judge(search, rank, &draft);
	if (status < 0 && status != ERR_NO_ANSWER)
		return status;
	objection = status < 0 ? err->message : "";
	review = malloc(sizeof(*review) + strlen(objection) + 1);
	if (review) {
		*review = draft;
		stpcpy(review->objection, objection);
	}
	if (!review || !tsearch(review, &search->reviews, by_config)) {
		free(review);
		return fail_memory(err);
	}
	*out = review;
	return 0;
}

int review_check_neighbours(struct search *search, struct review *review, bool *varies)
{
	if (!review->in_reach.is_known) {
		int status = config_check_verdicts(search->txn, asked_scope(search), &review->id,
						   IN_REACH, &review->in_reach.varies);

		if (status < 0 && status != ERR_NO_ANSWER)
			return status;
		review->in_reach.is_known = true;
		review->in_reach.is_wrong = status < 0;
	}
	*varies |= review->in_reach.varies;
	return review->in_reach.is_wrong ? fail_wrong(search->txn->err, IN_REACH) : 0;
}
