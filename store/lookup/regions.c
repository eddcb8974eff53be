#include "store/lookup/regions.h"

#include "protocol/range_answer.h"
#include "store/lookup/candidate.h"
#include "store/lookup/range_candidates.h"
#include "store/lookup/trace.h"

struct boxes {
	struct range_box *items;
	size_t count, capacity;
};

/* An answer that is being put together. */
struct assembly {
	struct lookup *lookup;
	struct shape shape; /* the asked one, or that opened */
	struct ranged_shape asked;
	struct range_candidates candidates;
	struct boxes uncovered;
	struct answer answer;
	struct answer first_listed; /* for its origin */
	bool is_tuned;		    /* in some part */
	struct error *err;
};

static void assembly_free(struct assembly *a)
{
	range_candidates_free(&a->candidates);
	free(a->uncovered.items);
	answer_free(&a->answer);
	answer_free(&a->first_listed);
}

#define autoassembly CLEANUP(assembly_free) struct assembly

static void boxes_add(struct boxes *boxes, const struct range_box *box)
{
	array_grow(&boxes->items, &boxes->capacity, boxes->count, sizeof(*box));
	boxes->items[boxes->count++] = *box;
}

/* A shape that could be open may be answered by an open range too. */
static int assembly_start(struct assembly *a, struct lookup *lookup)
{
	static const struct range no_range;
	const struct query *query = lookup->query;
	const struct task *task = query->shape->task;

	a->lookup = lookup;
	a->err = lookup->txn->err;
	a->shape = *query->shape;
	a->asked = (struct ranged_shape){ query->range ? query->range : &no_range, &a->shape,
					  query->target, NULL };
	a->answer = (struct answer){ .match = MATCH_MODEL, .exact_shape = true };
	if (range_candidates_gather(lookup, a->asked, &a->candidates) < 0)
		return failure(a->err);
	if (!task->open_entry || shape_is_open(&a->shape) || !query->may_open ||
	    (query->range && a->candidates.count > 0))
		return 0;
	a->shape.values[task->open_dim] = value_bool(true);
	if (range_candidates_gather(lookup, a->asked, &a->candidates) < 0)
		return failure(a->err);
	if (a->candidates.count == 0)
		a->shape = *query->shape;
	return 0;
}

static void note_skip(struct assembly *a, const struct regions *regions,
		      const struct range_box *box)
{
	autotext why = { 0 };

	if (a->lookup->first_skip)
		return;
	text_add(&why, "it was the config for ");
	text_add_box(&why, regions, box);
	a->lookup->first_skip = format_string("%s, but %s", why.data, a->err->message);
}

/* The answer is only as good as its worst part. */
static void note_part(struct assembly *a, enum match match, unsigned stale,
		      struct answer_origin origin)
{
	a->answer.match = MIN(a->answer.match, match);
	a->answer.stale |= stale;
	if (!a->is_tuned)
		a->answer.origin = origin;
	a->is_tuned = true;
}

static int note_use(struct assembly *a, const struct range_candidate *c, json_t *config)
{
	struct answer_origin origin = candidate_origin(&c->candidate);

	origin.shape = c->tuned.shape;
	note_part(a, a->lookup->levels[c->level].match, c->candidate.stale, origin);
	return note_range(a->lookup, c->level, &c->candidate, c->tuned.shape, "usable", config);
}

static int note_no_use(struct assembly *a, const struct range_candidate *c)
{
	return note_range(a->lookup, c->level, &c->candidate, c->tuned.shape,
			  "its regions have no usable config, or others were preferred", NULL);
}

/* 1 if no verdict and no filter keeps @config from its region, or 0. */
static int stands(struct assembly *a, const struct range_candidate *c, const struct region *region,
		  json_t *config)
{
	const struct query *query = a->lookup->query;
	int status = region_check_verdicts(a->lookup->txn, query, range_candidate_shapes(c),
					   &region->box, &c->tuned.setup.source, config);

	if (status == ERR_NO_ANSWER)
		note_skip(a, &c->tuned.regions, &region->box);
	return status == ERR_NO_ANSWER ? 0 : status < 0 ? status : 1;
}

/* 1 with the first of the region's configs that can serve the asked shape, or 0. */
static int take_config(struct assembly *a, const struct range_candidate *c,
		       const struct region *region, struct range_point point)
{
	const struct query *query = a->lookup->query;
	autoworkload *workload = NULL;
	struct config config;
	json_t *json;

	if (range_workload_new(range_candidate_shapes(c), point, &workload, a->err) < 0)
		return failure(a->err);
	for (size_t i = 0; (json = region_config_at(region, i)); i++) {
		int status = workload_read_config(workload, json, &config, a->err);

		if (status == 0 &&
		    (status = filter_check(&query->filter, workload, &config, a->err)) < 0)
			note_skip(a, &c->tuned.regions, &region->box);
		if (status == 0)
			status = stands(a, c, region, json);
		if (status > 0)
			return answer_set_config(&a->answer, workload, &config, a->err) < 0
				       ? failure(a->err)
				       : 1;
		if (status < 0 && status != ERR_NO_ANSWER)
			return status;
	}
	return 0;
}

static int try_for_shape(struct assembly *a, const struct range_candidate *c)
{
	const struct range_point point = range_point_of(&c->range, &a->shape);
	const struct region *region = regions_find(&c->tuned.regions, point);
	struct regions *regions = &a->answer.regions;
	int found = region ? take_config(a, c, region, point) : 0;

	if (found <= 0)
		return found < 0 ? found : note_no_use(a, c);
	if (regions_init(regions, &c->range, a->shape.task, a->err) < 0 ||
	    regions_add(regions, region, a->err) < 0 || note_use(a, c, a->answer.config) < 0)
		return failure(a->err);
	regions->regret = c->tuned.regions.regret;
	regions->regret.count = 0;
	return 1;
}

/* As among series: by level, then by distance, then by staleness. A tie goes to the series. */
static bool beats(const struct lookup *lookup, const struct range_candidate *c,
		  const struct candidate *rival)
{
	if (!rival || &lookup->levels[c->level] != lookup->level)
		return !rival || &lookup->levels[c->level] < lookup->level;
	return rival->distance != 1 ||
	       c->candidate.preferences[BY_STALENESS] < rival->preferences[BY_STALENESS];
}

static int deliver(struct assembly *a, struct answer *out)
{
	a->answer.skipped = STEAL(a->lookup->first_skip);
	return answer_copy(&a->answer, out, a->err);
}

static int answer_shape(struct lookup *lookup, const struct candidate *rival, struct answer *out)
{
	autofree char *rivals_skip = STEAL(lookup->first_skip);
	autoassembly a = { 0 };
	int status = assembly_start(&a, lookup);

	for (size_t i = 0; status == 0 && i < a.candidates.count; i++) {
		const struct range_candidate *c = a.candidates.items[i];

		status = beats(lookup, c, rival) ? try_for_shape(&a, c) : note_no_use(&a, c);
	}
	if (status > 0)
		return deliver(&a, out) < 0 ? failure(a.err) : 1;
	if (!lookup->first_skip)
		lookup->first_skip = STEAL(rivals_skip);
	return status;
}

/* Gives @out those of the region's configs that can serve its box, which may be none. */
static int keep_usable(struct assembly *a, const struct range_candidate *c,
		       const struct region *region, struct region *out)
{
	const struct ranged_shape asked = { a->asked.range, a->asked.shape, &c->seen_as, NULL };
	json_t *config;

	out->config = out->fallbacks = NULL;
	for (size_t i = 0; (config = region_config_at(region, i)); i++) {
		int status = box_check_config(asked, &out->box, config, &a->lookup->query->filter,
					      a->err);

		if (status == ERR_NO_ANSWER && !region->fallbacks)
			note_skip(a, &c->tuned.regions, &region->box);
		if (status == 0)
			status = stands(a, c, region, config);
		if (status < 0 && status != ERR_NO_ANSWER)
			return status;
		if (status > 0)
			region_add_config(out, config);
	}
	if (out->config != region->config)
		*out = (struct region){ out->box, out->config, out->fallbacks,
					.is_default = false };
	return 0;
}

/* A dispatcher falls back on the default, and cannot know that it was found wrong. */
static int bar_unusable_default(struct assembly *a, const struct range_candidate *c,
				const struct region *region, struct region *part)
{
	static const struct filter no_filter;
	const struct query *query = a->lookup->query;
	const struct ranged_shape asked = { a->asked.range, a->asked.shape, &c->seen_as, NULL };
	autoregion usual = { 0 };
	int status;

	if (!a->shape.task->has_default)
		return 0;
	status = region_of_default(asked, &part->box, &no_filter, &usual, a->err);
	if (status < 0)
		return status == ERR_FAILED ? status : 0;
	status = region_check_verdicts(a->lookup->txn, query, range_candidate_shapes(c),
				       &region->box, &c->tuned.setup.source, usual.config);
	if (status == 0 && filter_is_set(&query->filter))
		status = box_check_config(asked, &part->box, usual.config, &query->filter, a->err);
	part->is_exclusive = status == ERR_NO_ANSWER;
	return part->is_exclusive ? 0 : status;
}

/* 1 if the region now covers @box, or 0. */
static int cover_with_region(struct assembly *a, const struct range_candidate *c,
			     const struct region *region, const struct range_box *box)
{
	autoregion part = region_project(region, range_candidate_shapes(c), a->asked, box);

	if (keep_usable(a, c, region, &part) < 0)
		return failure(a->err);
	if (!part.config)
		return 0;
	if (bar_unusable_default(a, c, region, &part) < 0)
		return failure(a->err);
	return regions_add(&a->answer.regions, &part, a->err) < 0 ? failure(a->err) : 1;
}

static void uncover_but(struct assembly *a, const struct range_box *covered)
{
	struct boxes before = a->uncovered;

	a->uncovered = (struct boxes){ 0 };
	for (size_t i = 0; i < before.count; i++) {
		struct range_box rest[2 * RANGE_MAX_AXES];
		size_t count = box_subtract(a->asked.range, before.items[i], covered, rest);

		while (count > 0)
			boxes_add(&a->uncovered, &rest[--count]);
	}
	free(before.items);
}

static int cover_with_range(struct assembly *a, const struct range_candidate *c)
{
	const struct ranged_shape own = range_candidate_shapes(c);
	const struct regions *tuned = &c->tuned.regions;
	autofree struct range_box *open =
		xmemdup(a->uncovered.items, a->uncovered.count * sizeof(*open));
	size_t open_count = a->uncovered.count;
	json_t *first = NULL;

	for (const struct region *region = tuned->items; region < tuned->items + tuned->count;
	     region++) {
		struct range_box box, part;

		for (size_t i = 0;
		     i < open_count && range_project(own, &region->box, a->asked, &box); i++) {
			int covers = box_intersect(a->asked.range, &box, &open[i], &part)
					     ? cover_with_region(a, c, region, &part)
					     : 0;

			if (covers < 0)
				return covers;
			if (covers)
				uncover_but(a, &part);
			first = covers && !first ? region->config : first;
		}
	}
	if (!first)
		return note_no_use(a, c);
	regions_take_regret(&a->answer.regions, a->asked, tuned, own);
	return note_use(a, c, first);
}

static int cover_listed_shape(struct assembly *a, struct range_point point, shape_lookup *look_up)
{
	const struct shape shape = range_shape_at(a->asked.range, &a->shape, point);
	struct query query = *a->lookup->query;
	autoanswer borrowed = { 0 };
	autoanswer found = { 0 };

	query.shape = &shape;
	query.range = NULL;
	query.may_open = false;
	if (shape_check(&shape, query.target, a->err) < 0 ||
	    look_up(a->lookup->txn, &query, MATCH_DEFAULT, &borrowed) < 0 ||
	    answer_copy(&borrowed, &found, a->err) < 0 ||
	    regions_add(&a->answer.regions,
			&(struct region){ .box = { point, point },
					  .config = found.config,
					  .is_default = found.match == MATCH_DEFAULT },
			a->err) < 0)
		return failure(a->err);
	a->answer.exact_shape &= found.exact_shape;
	if (found.match == MATCH_DEFAULT)
		return 0;
	if (!a->is_tuned && answer_copy(&found, &a->first_listed, a->err) < 0)
		return failure(a->err);
	note_part(a, found.match, found.stale, a->first_listed.origin);
	return 0;
}

static int cover_listed(struct assembly *a, shape_lookup *look_up)
{
	struct range_point point = range_bounds(a->asked.range).from;

	do
		if (!regions_find(&a->answer.regions, point) &&
		    cover_listed_shape(a, point, look_up) < 0)
			return failure(a->err);
	while (range_step(a->asked.range, &point));
	return 0;
}

static int cover_with_default(struct assembly *a, const struct range_box *box)
{
	const struct query *query = a->lookup->query;
	autoregion region = { 0 };
	autotext sizes = { 0 };
	json_t *config;
	int status = region_of_default(a->asked, box, &query->filter, &region, a->err);

	/* The task takes none of these sizes. */
	if (status == ERR_INPUT && a->is_tuned)
		return 0;
	for (size_t i = 0; status == 0 && (config = region_config_at(&region, i)); i++)
		status = region_check_verdicts(a->lookup->txn, query, a->asked, box,
					       &query->shape->task->source_hash, config);
	a->answer.exact_shape = false;
	if (status != ERR_NO_ANSWER)
		return status < 0 ? status : regions_add(&a->answer.regions, &region, a->err);
	text_add_box(&sizes, &a->answer.regions, box);
	return fail_at(a->err, "nothing usable is tuned for %s, and the default will not do",
		       sizes.data);
}

static int answer_range(struct lookup *lookup, shape_lookup *look_up, struct answer *out)
{
	const struct range *range = lookup->query->range;
	const struct range_box whole = range_bounds(range);
	autoassembly a = { 0 };
	autojson *shape = NULL;
	int status = assembly_start(&a, lookup);

	boxes_add(&a.uncovered, &whole);
	if (status < 0 || regions_init(&a.answer.regions, range, a.shape.task, a.err) < 0)
		return failure(a.err);
	for (size_t i = 0; status == 0 && i < a.candidates.count; i++)
		status = a.uncovered.count > 0 ? cover_with_range(&a, a.candidates.items[i])
					       : note_no_use(&a, a.candidates.items[i]);
	if (status == 0 && range_is_listed(range))
		status = cover_listed(&a, look_up);
	for (size_t i = 0; status == 0 && i < a.uncovered.count && !range_is_listed(range); i++)
		status = cover_with_default(&a, &a.uncovered.items[i]);
	if (status < 0)
		return status;
	if (!a.is_tuned)
		a.answer.match = MATCH_DEFAULT;
	/* Its configs may need an open shape, and it is the origin that says so. */
	if (!a.is_tuned && shape_is_open(&a.shape)) {
		shape = range_to_json(range, &a.shape);
		a.answer.origin.shape = shape;
	}
	regions_join(&a.answer.regions, range);
	answer_sum_up_regions(&a.answer);
	return deliver(&a, out);
}

/* An exact answer from a series is not kept waiting. */
int regions_answer(struct lookup *lookup, const struct candidate *rival, shape_lookup *look_up,
		   struct answer *out)
{
	if (lookup->query->range)
		return answer_range(lookup, look_up, out) < 0 ? failure(lookup->txn->err) : 1;
	if (lookup->query->tvm ||
	    (rival && rival->distance == 1 && !rival->stale && lookup->level == lookup->levels))
		return 0;
	return answer_shape(lookup, rival, out);
}

int regions_check_answer(struct txn *txn, const struct query *query, const struct answer *answer)
{
	const struct regions *regions = &answer->regions;
	struct range range = { .axis_count = regions->axis_count };
	struct shape shape = *query->shape;
	const struct ranged_shape shapes = { &range, &shape, query->target, NULL };
	json_t *config;

	shape_follow_answer(&shape, answer);
	for (size_t i = 0; i < regions->axis_count; i++) {
		int dim = task_find_dim(shape.task, regions->names[i]);

		if (dim < 0 || !shape.task->dims[dim].is_size)
			return fail_input(txn->err,
					  "\"answer\" has a range of no size of the task");
		range.axes[i].dim = (size_t)dim;
	}
	if (!query->range)
		return region_check_verdicts(txn, query, shapes, &regions->items[0].box,
					     &shape.task->source_hash, answer->config);
	for (const struct region *region = regions->items; region < regions->items + regions->count;
	     region++)
		for (size_t i = 0; (config = region_config_at(region, i)); i++)
			if (region_check_verdicts(txn, query, shapes, &region->box,
						  &shape.task->source_hash, config) < 0)
				return failure(txn->err);
	return 0;
}
