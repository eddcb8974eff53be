/* Which configs of a series may answer a query. */
#include <inttypes.h>

#include "store/lookup/review.h"

/* A candidate whose ranks are being gone through. */
struct examination {
	struct search *search;
	struct candidate *candidate;
	struct place place; /* at which it was measured */
	bool is_own;	    /* fresh, of the asked shape and machine, with no filter to meet */
	bool needs_check;   /* at nearby shapes */
	double growth;	    /* from its shape to the asked one */
	size_t checks_left; /* that cover that growth, and whose configs are yet to come */
};

static int check_tvm_config(struct search *search, const struct target *origin,
			    const struct rank *rank)
{
	int64_t limit = target_thread_limit(search->query->target, origin);
	double threads;

	if (limit == NO_LIMIT)
		return 0;
	if (pyjson_parse(&search->scanner, rank->config, search->txn->err) < 0)
		return search->txn->err->kind == ERR_INPUT ? fail_damaged(search->txn, "a config")
							   : failure(search->txn->err);
	threads = tvm_threads(search->query->tvm->task.data, search->scanner.nodes);
	if (threads > (double)limit)
		return fail(search->txn->err, ERR_NO_ANSWER,
			    "it needs %.0f threads per block, and the limit is %" PRId64, threads,
			    limit);
	return 0;
}

static bool check_covers(const struct examination *e, const struct nearby_entry *check)
{
	return check && check->max_growth * RATIO_SLACK >= e->growth;
}

/* A config may have two ranks: a play-off's and a trial's. */
static void tick_off(struct examination *e, const struct digest *id)
{
	struct nearby_entry *check = nearby_list_find(&e->search->checks, id);

	if (check_covers(e, check) && !check->is_met) {
		check->is_met = true;
		e->checks_left--;
	}
}

static void add_sizes(struct text *text, const struct task *task, const struct place *place)
{
	for (size_t i = 0, count = 0; i < task->dim_count; i++)
		if (task->dims[task->dims_by_name[i]].is_size)
			text_printf(text, " %s=%" PRIu64, task->dims[task->dims_by_name[i]].name,
				    place->sizes[count++]);
}

static int check_lendable(const struct examination *e, const struct digest *id)
{
	const struct nearby_entry *check = nearby_list_find(&e->search->checks, id);
	struct txn *txn = e->search->txn;
	autojson *verdict = NULL;
	autotext why = { 0 };

	if (check_covers(e, check))
		return 0;
	if (check &&
	    record_parse_json(txn, check->verdict.mv_data, check->verdict.mv_size, &verdict) < 0)
		return failure(txn->err);
	add_sizes(&why, e->search->query->shape->task, &e->place);
	if (!check)
		text_add(&why,
			 " and never checked at nearby shapes; tuning that shape again checks it");
	else if (check->max_growth > 0)
		text_printf(&why, " and checked only up to %.3g times that size",
			    check->max_growth);
	else
		text_add(&why, " and is not lent to other shapes");
	if (*json_get_string(verdict, "reason"))
		text_printf(&why, ": %s", json_get_string(verdict, "reason"));
	return fail(txn->err, ERR_NO_ANSWER, "it was tuned for%s", text_string(&why));
}

/* A record is no better than its config was at its own shape, and under its own source. */
static int check_origin(const struct examination *e, const struct digest *id, bool *varies)
{
	const struct scope own = { &e->place, &e->candidate->machine->setup.source };
	struct txn *txn = e->search->txn;
	int status;

	if (e->candidate->distance == 1 && !(e->candidate->stale & STALE_SOURCE))
		return 0;
	status = config_check_verdicts(txn, own, id, AT_SHAPE, varies);
	if (status != ERR_NO_ANSWER)
		return status;
	return fail(txn->err, ERR_NO_ANSWER, "it was found wrong %s",
		    e->candidate->distance == 1 ? "under the source that it was tuned with"
						: "at the shape that it was tuned for");
}

/* The usual query: its config is known to be legal, and most tasks have no verdict against any. */
static int check_own(const struct examination *e, struct rank *rank)
{
	struct search *search = e->search;
	bool *varies = &e->candidate->varies;
	struct digest id;
	int status = verdicts_have_faults(search->txn, asked_scope(search));

	*varies = false;
	if (status <= 0)
		return status;
	if (config_id(&search->scanner, rank->config, &id, search->txn->err) < 0 ||
	    config_check_verdicts(search->txn, asked_scope(search), &id, AT_SHAPE, varies) < 0)
		return failure(search->txn->err);
	if (*varies)
		rank->traits = NULL;
	return 0;
}

/* 0 if it is usable, or ERR_NO_ANSWER with the reason. Drops traits that may not hold here. */
static int check(struct examination *e, struct rank *rank)
{
	struct search *search = e->search;
	const struct query *query = search->query;
	bool *varies = &e->candidate->varies;
	struct error *err = search->txn->err;
	struct review *review;

	if (query->tvm)
		return check_tvm_config(search, e->candidate->machine->target, rank);
	if (e->is_own && digest_equal(&rank->definition, &query->shape->task->definition))
		return check_own(e, rank);
	rank->traits = NULL;
	if (review_find(search, e->candidate->machine->target, rank, &review) < 0)
		return failure(err);
	if (e->needs_check)
		tick_off(e, &review->id);
	if (*review->objection)
		return fail(err, ERR_NO_ANSWER, "%s", review->objection);
	*varies = review->varies;
	if ((e->needs_check && (check_lendable(e, &review->id) < 0 ||
				review_check_neighbours(search, review, varies) < 0)) ||
	    check_origin(e, &review->id, varies) < 0)
		return failure(err);
	return check_repeats(search->txn, query, *varies);
}

static int prepare(struct examination *e)
{
	struct search *search = e->search;
	const struct candidate *candidate = e->candidate;
	const struct query *query = search->query;
	const struct task *task = query->shape->task;
	const MDB_val sizes = { search->place.size_count * sizeof(uint64_t),
				(void *)candidate->sizes };

	e->place = search->place;
	for (size_t i = 0; i < e->place.size_count; i++) {
		e->place.sizes[i] = key_number_at(&sizes, i * sizeof(uint64_t));
		e->growth *= (double)search->place.sizes[i] / (double)e->place.sizes[i];
	}
	e->is_own = candidate->distance == 1 && !candidate->stale &&
		    !filter_is_set(&query->filter) &&
		    streq(candidate->machine->setup.target, query->target->text);
	e->needs_check = candidate->distance != 1 && !task->is_external && !query->takes_unchecked;
	if (!e->needs_check)
		return 0;
	if (nearby_list_read(search->txn, (struct scope){ &e->place, &task->source_hash },
			     &task->domain, &search->checks) < 0)
		return failure(search->txn->err);
	for (size_t i = 0; i < search->checks.count; i++)
		e->checks_left += check_covers(e, &search->checks.items[i]);
	return 0;
}

/* Without a check that would do, the ranks are only worth reading for their reasons. */
static bool is_futile(const struct examination *e)
{
	return e->needs_check && e->checks_left == 0 && e->search->first_skip.kind &&
	       !wants_skipped_rank(e->search);
}

int candidate_examine(struct search *search, struct candidate *candidate)
{
	struct examination e = { .search = search, .candidate = candidate, .growth = 1 };
	struct key prefix = key_of(&candidate->header.series, sizeof(struct digest));
	struct error *err = search->txn->err;
	autoscan scan = { 0 };
	struct rank rank;
	int more = 0, status;

	if ((search->query->shape && prepare(&e) < 0) ||
	    scan_start(&scan, search->txn, TABLE_RANKS, &prefix) < 0)
		return failure(err);
	while (!is_futile(&e) && (more = scan_next(&scan)) > 0) {
		if (rank_decode(&scan, &rank) < 0)
			return failure(err);
		if (candidate->best_score == 0)
			candidate->best_score = rank.score;
		status = check(&e, &rank);
		if (status == 0)
			candidate->rank = rank;
		if (status != ERR_NO_ANSWER)
			return status;
		if (!search->first_skip.kind)
			error_set(&search->first_skip, ERR_NO_ANSWER, "%s", err->message);
		if (note_skipped_rank(search, &rank, err->message) < 0)
			return failure(err);
	}
	return MIN(more, 0);
}

int candidate_spell(struct search *search, const struct candidate *candidate, struct text *spelling,
		    struct text *traits)
{
	struct review *review;
	autojson *json = NULL;

	if (review_find(search, candidate->machine->target, &candidate->rank, &review) < 0)
		return failure(search->txn->err);
	json = config_to_json(search->workload, &review->picks);
	text_add_json(spelling, json, JSON_COMPACT);
	text_add_seen_traits(traits, search->workload, &review->picks, candidate->varies);
	return spelling->failed || traits->failed ? fail_memory(search->txn->err) : 0;
}
