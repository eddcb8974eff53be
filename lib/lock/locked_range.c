#include "lib/lock/locked_range.h"

#include "protocol/range_answer.h"

struct narrowing {
	struct local_workload own, asked;
};

static void narrowing_free(struct narrowing *n)
{
	local_workload_free(&n->own);
	local_workload_free(&n->asked);
}

#define autonarrowing CLEANUP(narrowing_free) struct narrowing

static int read_shapes(const json_t *entry, const struct query_request *request,
		       const struct task *task, struct narrowing *out, struct error *err)
{
	struct query_request own = *request;

	own.words.shape_pairs = NULL;
	own.words.shape_object = json_object_get(entry, "shape");
	if (local_workload_read(&own, task, &out->own, err) < 0)
		return failure(err);
	return local_workload_read(request, task, &out->asked, err);
}

static bool are_one_family(const struct shape *own, const struct shape *asked)
{
	const struct task *task = own->task;

	for (size_t i = 0; i < task->dim_count; i++)
		if (!task->dims[i].is_size && !task_hides_dim(task, i, asked->values[i]) &&
		    !value_equal(own->values[i], asked->values[i]))
			return false;
	return true;
}

double locked_range_holds(const json_t *entry, const struct query_request *request,
			  const struct task *task)
{
	autonarrowing n = { 0 };
	struct range_box own, asked, part;
	struct error ignored;

	if (read_shapes(entry, request, task, &n, &ignored) < 0 || n.own.range.axis_count == 0 ||
	    !are_one_family(&n.own.shape, &n.asked.shape) ||
	    (request->keeps_shape && shape_is_open(&n.own.shape) != shape_is_open(&n.asked.shape)))
		return 0;
	own = range_bounds(&n.own.range);
	asked = range_bounds(&n.asked.range);
	if (!range_project(local_shapes(&n.own), &own, local_shapes(&n.asked), &part) ||
	    !point_equal(part.from, asked.from) || !point_equal(part.to, asked.to))
		return 0;
	return range_count_shapes(&n.own.range);
}

static int narrow_to_shape(struct narrowing *n, const struct regions *locked,
			   const struct filter *filter, struct answer *out, struct error *err)
{
	const struct region *region =
		regions_find(locked, range_point_of(&n->own.range, &n->asked.shape));
	struct workload **workload = &n->asked.workload;
	struct config config;
	json_t *json;

	if (workload_new(&n->asked.shape, n->asked.target, workload, err) < 0)
		return failure(err);
	for (size_t i = 0; region && (json = region_config_at(region, i)); i++) {
		if (workload_read_config(*workload, json, &config, err) < 0 ||
		    filter_check(filter, *workload, &config, err) < 0)
			continue;
		if (regions_init(&out->regions, &n->own.range, n->own.shape.task, err) < 0 ||
		    regions_add(&out->regions, region, err) < 0)
			return failure(err);
		out->regions.regret = locked->regret;
		out->regions.regret.count = 0;
		return answer_set_config(out, *workload, &config, err);
	}
	out->match = MATCH_DEFAULT;
	out->exact_shape = false;
	return answer_set_default(out, *workload, filter, err);
}

/* A config that is legal only at other sizes is left out. One that is legal at none is an error. */
static int add_part(struct narrowing *n, const struct region *region, const struct filter *filter,
		    struct regions *out, struct error *err)
{
	const struct ranged_shape own = local_shapes(&n->own), asked = local_shapes(&n->asked);
	autoregion part = { 0 };
	struct range_box box;
	json_t *config;

	if (!range_project(own, &region->box, asked, &box))
		return 0;
	part = region_project(region, own, asked, &box);
	part.config = part.fallbacks = NULL;
	for (size_t i = 0; (config = region_config_at(region, i)); i++) {
		if (box_check_config(asked, &box, config, filter, err) == 0) {
			if (!region_add_config(&part, config))
				return fail_memory(err);
		} else if (box_check_config(own, &region->box, config, filter, err) < 0) {
			return failure(err);
		}
	}
	if (!part.config && region_of_default(asked, &box, filter, &part, err) < 0)
		return failure(err);
	return regions_add(out, &part, err);
}

static int narrow_to_range(struct narrowing *n, const struct regions *locked,
			   const struct filter *filter, struct answer *out, struct error *err)
{
	if (regions_init(&out->regions, &n->asked.range, n->asked.shape.task, err) < 0)
		return failure(err);
	for (size_t i = 0; i < locked->count; i++)
		if (add_part(n, &locked->items[i], filter, &out->regions, err) < 0)
			return failure(err);
	if (out->regions.count == 0)
		return fail(err, ERR_NO_ANSWER, "it has no region for these sizes");
	regions_take_regret(&out->regions, local_shapes(&n->asked), locked, local_shapes(&n->own));
	answer_sum_up_regions(out);
	return 0;
}

int locked_range_narrow(const json_t *entry, const struct query_request *request,
			struct reply *reply, struct error *err)
{
	const struct answer *locked = &reply->best;
	autoanswer part = { .match = locked->match,
			    .exact_shape = locked->exact_shape,
			    .stale = locked->stale,
			    .origin = locked->origin };
	struct query_request there = *request;
	autonarrowing n = { 0 };

	/* Its configs must be legal on the machine that they are from. */
	if (*locked->origin.target)
		there.words.target_text = locked->origin.target;
	if (read_shapes(entry, &there, reply->task, &n, err) < 0)
		return failure(err);
	if (n.own.range.axis_count != locked->regions.axis_count)
		return fail(err, ERR_NO_ANSWER, "its regions are of another range");
	shape_follow_answer(&n.own.shape, locked);
	shape_follow_answer(&n.asked.shape, locked);
	if ((n.asked.range.axis_count > 0 ? narrow_to_range : narrow_to_shape)(
		    &n, &locked->regions, &request->filter, &part, err) < 0)
		return failure(err);
	return reply_set_answer(reply, &part, err);
}
