#include "store/lookup/range_candidates.h"

#include "store/lookup/candidate.h"
#include "store/lookup/review.h"
#include "store/lookup/trace.h"
#include "task/target/match.h"
#include "task/target/parse.h"

/* So that the cost of a query has a bound. */
#define MAX_RANGES_READ 256

static void range_candidate_free(struct range_candidate *candidate)
{
	if (!candidate)
		return;
	tuned_range_free(&candidate->tuned);
	target_free(candidate->machine.target);
	json_decref(candidate->json);
	free(candidate);
}

DEFINE_CLEANUP(struct range_candidate, range_candidate_free)

void range_candidates_free(struct range_candidates *candidates)
{
	for (size_t i = 0; i < candidates->count; i++)
		range_candidate_free(candidates->items[i]);
	free(candidates->items);
}

/* False if the task, as the asker has it, no longer takes that range. */
static bool read_range(struct range_candidate *c, const struct task *task)
{
	const struct regions *regions = &c->tuned.regions;
	struct error ignored;

	shape_init(&c->shape, task);
	if (range_read_json(&c->range, &c->shape, c->tuned.shape, &ignored) < 0 ||
	    c->range.axis_count != regions->axis_count)
		return false;
	for (size_t i = 0; i < regions->axis_count; i++)
		if (!streq(regions->names[i], task->dims[c->range.axes[i].dim].name))
			return false;
	return true;
}

static bool filters_equal(const struct filter *a, const struct filter *b)
{
	return a->reproducible == b->reproducible && a->limits_workspace == b->limits_workspace &&
	       (!a->limits_workspace || a->workspace_limit == b->workspace_limit);
}

/* 1 if it may answer. */
static int consider(struct lookup *lookup, const struct scan *scan, struct ranged_shape asked,
		    struct range_candidate *c)
{
	const struct query *query = lookup->query;
	struct range_box bounds, part;
	const char *objection;

	c->machine.setup = c->tuned.setup;
	c->candidate = (struct candidate){ .machine = &c->machine, .distance = 1 };
	if (target_parse(c->tuned.setup.target, &c->machine.target, lookup->txn->err) < 0 ||
	    batch_get(lookup->txn, verdict_batch(scan), &c->candidate.batch) < 0)
		return failure(lookup->txn->err);
	while (c->level < lookup->level_count &&
	       !level_includes(&lookup->levels[c->level], c->machine.target))
		c->level++;
	if (c->level == lookup->level_count || !read_range(c, asked.shape->task))
		return 0;
	bounds = range_bounds(&c->range);
	if (!range_project(range_candidate_shapes(c), &bounds, asked, &part))
		return 0;
	objection = machine_objection(query, &c->machine);
	if (objection)
		return note_range(lookup, c->level, &c->candidate, c->tuned.shape, objection, NULL);
	candidate_weigh(query, &c->candidate);
	c->has_other_filter = !filters_equal(&c->tuned.filter, &query->filter);
	c->seen_as = *query->target;
	target_borrow_facts(&c->seen_as, c->machine.target);
	return 1;
}

static int by_preference(const void *first, const void *second)
{
	const struct range_candidate *a = *(struct range_candidate *const *)first;
	const struct range_candidate *b = *(struct range_candidate *const *)second;
	int order = candidate_compare(&a->candidate, &b->candidate);

	if (a->level != b->level)
		return a->level < b->level ? -1 : 1;
	if (order != 0)
		return order;
	if (a->has_other_filter != b->has_other_filter)
		return a->has_other_filter ? 1 : -1;
	if (a->tuned.time != b->tuned.time)
		return a->tuned.time > b->tuned.time ? -1 : 1;
	return strcmp(a->tuned.setup.target, b->tuned.setup.target);
}

int range_candidates_gather(struct lookup *lookup, struct ranged_shape asked,
			    struct range_candidates *out)
{
	const struct range_box bounds = range_bounds(asked.range);
	const struct shape_key from = shape_key_at(asked, bounds.from);
	const struct shape_key to = shape_key_at(asked, bounds.to);
	autoscan scan = ranges_scan(lookup->txn, &from.family);
	int status = 1;

	for (size_t read = 0; read < MAX_RANGES_READ && status > 0; read++) {
		CLEANUP(range_candidate_freep) struct range_candidate *c = xcalloc(1, sizeof(*c));
		int may_answer;

		status = ranges_next(&scan, &from, &to, &c->json, &c->tuned);
		may_answer = status > 0 ? consider(lookup, &scan, asked, c) : status;
		if (may_answer < 0)
			return may_answer;
		if (!may_answer)
			continue;
		array_grow(&out->items, &out->capacity, out->count, sizeof(void *));
		out->items[out->count++] = STEAL(c);
	}
	if (out->count > 1)
		qsort(out->items, out->count, sizeof(void *), by_preference);
	return 0;
}

static int check_source(struct txn *txn, const struct query *query, const struct shape_key ends[2],
			const struct digest *source, const struct digest *id)
{
	const struct scope scope = { &ends[0], source };
	int found = verdict_find_near_box(txn, scope, &ends[1], VERDICT_WRONG, NULL, id);

	if (found == 0)
		found = verdict_find_near_box(txn, scope, &ends[1], VERDICT_NEARBY_FAULT,
					      &query->shape->task->domain, id);
	if (found > 0)
		return fail(txn->err, ERR_NO_ANSWER, "it was found wrong in or near its region");
	if (found == 0 && query->filter.reproducible)
		found = verdict_find_near_box(txn, scope, &ends[1], VERDICT_VARIES, NULL, id);
	return found < 0 ? found : check_repeats(txn, query, found);
}

int region_check_verdicts(struct txn *txn, const struct query *query, struct ranged_shape shapes,
			  const struct range_box *region, const struct digest *source,
			  json_t *config)
{
	const struct shape_key ends[] = { shape_key_at(shapes, region->from),
					  shape_key_at(shapes, region->to) };
	const struct digest *asked = &query->shape->task->source_hash;
	struct digest id;

	if (config_id_of_json(config, &id, txn->err) < 0 ||
	    check_source(txn, query, ends, asked, &id) < 0)
		return failure(txn->err);
	return digest_equal(source, asked) ? 0 : check_source(txn, query, ends, source, &id);
}
