#include "daemon/jobs/tuning/priors.h"

#include <math.h>

#include "base/memory.h"
#include "store/records/recorded_tasks.h"
#include "store/records/series_view.h"

/* Fewer say too little, unless nothing else is known. */
#define ENOUGH_TRIALS 8
#define MAX_WEIGHED 32

struct relative {
	struct series_view series;
	double distance;
};

struct prior_search {
	const struct series *own;
	const struct setup *setup;
	struct relative nearest[MAX_WEIGHED]; /* nearest first */
	size_t count;
};

/* About 1 for each thing that may change which config wins: a size four times off, or a type. */
static double shape_distance(const struct shape *own, const char *other_text)
{
	autojson *other = json_loads(other_text, 0, NULL);
	double distance = 0;

	for (size_t i = 0; i < own->task->dim_count; i++) {
		struct value mine = own->values[i], theirs;

		if (!value_from_json(json_object_get(other, own->task->dims[i].name), &theirs))
			distance += task_hides_dim(own->task, i, mine) ? 0 : 0.25;
		else if (own->task->dims[i].is_size && value_is_number(theirs) &&
			 value_number(theirs) > 0)
			distance += fabs(log2(value_number(mine) / value_number(theirs))) / 4;
		else
			distance += !value_equal(mine, theirs);
	}
	return distance;
}

/* One generation is about as far as another machine of which nothing is known. */
static double known_gpu_distance(const struct gpu *own, const struct gpu *other)
{
	return gpu_is_same_card(own, other) ? 0.25 : 0.5 + fmin(gpu_distance(own, other), 4) / 2;
}

static double target_distance(const struct target *own, const struct target *other)
{
	struct gpu own_gpu, other_gpu;

	if (streq(own->text, other->text))
		return 0;
	if (streq(own->model, other->model) && !streq(own->model, UNKNOWN_MODEL))
		return 0.25;
	own_gpu = gpu_of_target(own);
	other_gpu = gpu_of_target(other);
	if (own_gpu.architecture && other_gpu.architecture)
		return known_gpu_distance(&own_gpu, &other_gpu);
	return 1 + 0.5 * !streq(own->kind, other->kind) +
	       0.5 * (own->facts[FACT_VECTOR_BYTES] != other->facts[FACT_VECTOR_BYTES]) +
	       2 * (own->facts[FACT_GPU] != other->facts[FACT_GPU]);
}

static double setup_distance(const struct setup *own, const struct setup *other)
{
	return 0.5 * !digest_equal(&own->source, &other->source) +
	       0.25 * !streq(own->compiler, other->compiler) +
	       0.125 * !streq(own->driver, other->driver) + 0.25 * (own->cache != other->cache);
}

static int find_own_setup(const struct series_view *series, void *context)
{
	struct prior_search *search = context;

	if (digest_equal(&series->id, &search->own->id))
		search->setup = series->setup;
	return 0;
}

static int weigh_series(const struct series_view *series, void *context)
{
	struct prior_search *search = context;
	const struct workload *workload = search->own->workload;
	struct relative relative = { *series, 0 };
	size_t at = search->count;

	if (digest_equal(&series->id, &search->own->id))
		return 0;
	relative.distance = shape_distance(&workload->shape, series->shape) +
			    target_distance(workload->target, series->target) +
			    setup_distance(search->setup, series->setup);
	/* Another back end's kernel has other parameters, and would crowd out a better prior. */
	if (!streq(series->backend, workload->task->backend))
		relative.distance +=
			workload->task->is_external || backend_is_external(series->backend) ? 0.25
											    : 16;
	for (; at > 0 && search->nearest[at - 1].distance > relative.distance; at--)
		if (at < MAX_WEIGHED)
			search->nearest[at] = search->nearest[at - 1];
	if (at < MAX_WEIGHED)
		search->nearest[at] = relative;
	search->count = MIN(search->count + 1, MAX_WEIGHED);
	return 0;
}

/* Lists of values often depend on the shape or the device, so a number goes to the nearest one. */
static int nearest_pick(struct value list, struct value wanted)
{
	double least = INFINITY;
	int pick = -1;

	for (size_t i = 0; i < list.count; i++)
		if (value_equal(list.items[i], wanted))
			return (int)i;
	for (size_t i = 0; i < list.count && value_is_number(wanted); i++) {
		double gap = value_is_number(list.items[i])
				     ? fabs(asinh(value_number(wanted)) -
					    asinh(value_number(list.items[i])))
				     : INFINITY;

		if (gap < least) {
			least = gap;
			pick = (int)i;
		}
	}
	return pick;
}

struct reading {
	const struct workload *workload;
	struct config base; /* for the parameters that an older source lacks */
	struct prior *prior;
	double unit; /* any of its scores, so that speeds fit a float */
};

static bool translate(const struct reading *reading, json_t *json, struct config *out)
{
	const struct task *task = reading->workload->task;
	size_t shared = 0;

	*out = reading->base;
	for (size_t i = 0; i < task->param_count; i++) {
		struct value value;
		int pick;

		if (!value_from_json(json_object_get(json, task->params[i].name), &value))
			continue;
		pick = nearest_pick(reading->workload->values[i], value);
		if (pick < 0)
			return false;
		out->picks[i] = (uint16_t)pick;
		shared++;
	}
	return 2 * shared >= MAX(task->param_count, json_object_size(json));
}

static int read_trial(const struct stored_trial *trial, void *context)
{
	struct reading *reading = context;
	double score = trial->score;
	struct config config;

	if (!translate(reading, trial->config, &config))
		return 0;
	if (reading->unit == 0)
		reading->unit = score;
	prior_add_speed(reading->prior, &config, score > 0 ? fmin(reading->unit / score, 1e30) : 0);
	return 0;
}

/* 1 if the series has a success to learn from. */
static int read_prior(struct txn *txn, const struct workload *workload,
		      const struct relative *relative, struct prior *out)
{
	struct reading reading = { .workload = workload, .prior = out };
	struct error ignored;
	float best = 0;

	if (workload_default(workload, &reading.base, &ignored) < 0)
		reading.base = (struct config){ 0 };
	config_set_free(&out->configs);
	if (series_view_each_trial(txn, &relative->series, read_trial, &reading) < 0)
		return failure(txn->err);
	for (size_t i = 0; i < config_set_count(&out->configs); i++)
		best = fmaxf(best, out->speeds[i]);
	for (size_t i = 0; i < config_set_count(&out->configs) && best > 0; i++)
		out->speeds[i] /= best;
	out->weight = 1 / (1 + relative->distance);
	return best > 0;
}

/* Recordings of a task with source are stored under a longer name. */
static int weigh_same_name(struct txn *txn, struct prior_search *search)
{
	const char *name = search->own->workload->task->name;
	size_t length = strlen(name), stem = length - MIN(length, strlen(RECORDED_SUFFIX));
	autofree char *other = streq(name + stem, RECORDED_SUFFIX)
				       ? xstrndup(name, stem)
				       : format_string("%s" RECORDED_SUFFIX, name);

	if (series_view_each(txn, name, find_own_setup, search) < 0 ||
	    (search->setup && series_view_each(txn, name, weigh_series, search) < 0))
		return failure(txn->err);
	return search->setup ? series_view_each(txn, other, weigh_series, search) : 0;
}

int priors_load(struct store *store, const struct series *own, struct priors *out,
		struct error *err)
{
	struct prior_search search = { .own = own };
	autotxn txn = { 0 };

	if (store_read(store, &txn, err) < 0 || weigh_same_name(&txn, &search) < 0)
		return failure(err);
	for (size_t i = 0; i < search.count && out->count < MAX_PRIORS; i++) {
		struct prior *next = &out->items[out->count];
		int useful = read_prior(&txn, own->workload, &search.nearest[i], next);

		if (useful < 0)
			return useful;
		out->count += useful && (config_set_count(&next->configs) >= ENOUGH_TRIALS ||
					 out->count < MAX_PRIORS / 2);
	}
	return 0;
}
