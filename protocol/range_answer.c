#include "protocol/range_answer.h"

#include <math.h>

/* Enough sizes in a row to meet a multiple of any small block. */
#define PROBES_IN_A_ROW 64
#define END_PROBES 2

/* The two ends, then the roundest size, and then those after the lowest. */
static struct range_point probe_at(const struct range *range, const struct range_box *box,
				   size_t index)
{
	struct range_point point = index == 1 ? box->to : box->from;

	for (size_t i = 0; index >= END_PROBES && i < range->axis_count; i++) {
		int64_t size = index == END_PROBES
				       ? roundest_between(box->from.at[i], box->to.at[i])
				       : box->from.at[i] + (int64_t)index - END_PROBES;

		point.at[i] = axis_ceil(&range->axes[i], MIN(size, box->to.at[i]));
	}
	return point;
}

/* 1 if it is legal there, or 0 with the reason. ERR_NO_ANSWER if it is, and does not fit. */
static int try_config(struct ranged_shape shapes, struct range_point point, json_t *json,
		      const struct filter *filter, struct error *err)
{
	autoworkload *workload = NULL;
	struct config config;

	if (range_workload_new(shapes, point, &workload, err) < 0 ||
	    workload_read_config(workload, json, &config, err) < 0)
		return err->kind == ERR_FAILED ? ERR_FAILED : 0;
	return filter_check(filter, workload, &config, err) < 0 ? failure(err) : 1;
}

int box_check_config(struct ranged_shape shapes, const struct range_box *box, json_t *config,
		     const struct filter *filter, struct error *err)
{
	bool is_legal = false;

	for (size_t i = 0; i < PROBES_IN_A_ROW && (!is_legal || i < END_PROBES); i++) {
		struct range_point point = probe_at(shapes.range, box, i);
		int status;

		range_find_valid(shapes, box, &point);
		status = try_config(shapes, point, config, filter, err);
		if (status < 0)
			return status;
		is_legal |= status;
	}
	if (!is_legal)
		err->kind = ERR_NO_ANSWER;
	return is_legal ? 0 : ERR_NO_ANSWER;
}

static int default_at(struct ranged_shape shapes, struct range_point point,
		      const struct filter *filter, json_t **out, struct error *err)
{
	autoworkload *workload = NULL;
	autoanswer answer = { 0 };

	if (range_workload_new(shapes, point, &workload, err) < 0 ||
	    answer_set_default(&answer, workload, filter, err) < 0)
		return failure(err);
	*out = STEAL(answer.config);
	return 0;
}

static int add_fallback_at(struct ranged_shape shapes, struct range_point point,
			   const struct filter *filter, struct region *region, struct error *err)
{
	autojson *config = NULL;
	json_t *known;

	if (!range_find_valid(shapes, &region->box, &point))
		return 0;
	for (size_t i = 0; (known = region_config_at(region, i)); i++)
		if (try_config(shapes, point, known, filter, err) > 0)
			return 0;
	if (default_at(shapes, point, filter, &config, err) < 0)
		return err->kind == ERR_NO_ANSWER ? 0 : failure(err);
	return region_add_config(region, config) ? 0 : fail_memory(err);
}

int region_of_default(struct ranged_shape shapes, const struct range_box *box,
		      const struct filter *filter, struct region *out, struct error *err)
{
	struct range_point middle;

	*out = (struct region){ .box = *box, .is_default = true };
	/* What suits an odd size is the likeliest to suit them all. */
	if (range_find_middle(shapes, box, GRAIN_ODD, &middle, err) < 0 ||
	    (default_at(shapes, middle, filter, &out->config, err) < 0 &&
	     default_at(shapes, probe_at(shapes.range, box, END_PROBES), filter, &out->config,
			err) < 0) ||
	    add_fallback_at(shapes, box->from, filter, out, err) < 0)
		return failure(err);
	return add_fallback_at(shapes, box->to, filter, out, err);
}

static bool project_point(struct ranged_shape own, struct range_point point,
			  struct ranged_shape asked, struct range_point *out)
{
	struct range_box part;

	if (!range_project(own, &(struct range_box){ point, point }, asked, &part))
		return false;
	*out = part.from;
	return true;
}

void regions_take_regret(struct regions *regions, struct ranged_shape asked,
			 const struct regions *tuned, struct ranged_shape own)
{
	struct regret *regret = &regions->regret;

	regret->is_unseen = tuned->regret.is_unseen && (regret->is_unseen || regret->mean == 0);
	regret->mean = fmax(regret->mean, tuned->regret.mean);
	regret->worst = fmax(regret->worst, tuned->regret.worst);
	for (size_t i = 0; i < tuned->regret.count && regret->count < MAX_REGRET_SAMPLES; i++) {
		struct regret_sample sample = tuned->regret.samples[i];

		if (project_point(own, sample.point, asked, &sample.point))
			regret->samples[regret->count++] = sample;
	}
	regret_sum_up(regret);
}

/* A gain that was measured outside the part says little of it. */
struct region region_project(const struct region *region, struct ranged_shape own,
			     struct ranged_shape asked, const struct range_box *part)
{
	struct region result = *region;

	result.box = *part;
	if (region->speedup > 0 &&
	    !(project_point(own, region->confirmed_at, asked, &result.confirmed_at) &&
	      box_holds(part, result.confirmed_at)))
		result.speedup = 0;
	return result;
}

/* The speedup is the geometric mean over the regions, if each has one. */
void answer_sum_up_regions(struct answer *answer)
{
	const struct regions *regions = &answer->regions;
	struct timing mean = { .speedup = 1, .speedup_interval = { 1, 1 } };
	double share = 1 / (double)regions->count;

	json_decref(answer->config);
	answer->config = json_incref(regions->items[0].config);
	answer->timing = (struct timing){ 0 };
	for (const struct region *region = regions->items; region < regions->items + regions->count;
	     region++) {
		if (region->is_default)
			continue;
		if (region->speedup == 0)
			return;
		mean.speedup *= pow(region->speedup, share);
		mean.speedup_interval.low *= pow(region->speedup_interval.low, share);
		mean.speedup_interval.high *= pow(region->speedup_interval.high, share);
	}
	answer->timing = mean;
}

int answer_set_default_regions(struct answer *answer, struct ranged_shape shapes,
			       const struct filter *filter, struct error *err)
{
	const struct range_box whole = range_bounds(shapes.range);
	autoregion region = { 0 };

	if (regions_init(&answer->regions, shapes.range, shapes.shape->task, err) < 0 ||
	    region_of_default(shapes, &whole, filter, &region, err) < 0 ||
	    regions_add(&answer->regions, &region, err) < 0)
		return failure(err);
	answer_sum_up_regions(answer);
	return 0;
}

void shape_follow_answer(struct shape *shape, const struct answer *answer)
{
	const struct task *task = shape->task;

	if (task->open_entry &&
	    json_get_bool(answer->origin.shape, task->dims[task->open_dim].name))
		shape->values[task->open_dim] = value_bool(true);
}
