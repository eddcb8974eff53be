/*
 * After tuning, the whole model races the same with default configs. A layer that was tuned alone
 * may still lose among its neighbours, and then goes back to its default.
 */
#include "base/clock.h"
#include "base/memory.h"
#include "graph/run/report.h"

/* With 96% confidence, a median lies between the second and the eighth of nine samples. */
#define ROUNDS 9
#define TURN_SECONDS 0.005
/* A layer must be slower than this in all rounds but one. */
#define LOSING_SPEEDUP 0.98

struct side {
	struct layers layers; /* only its items are its own */
	struct schedule schedule;
	struct instance instance;
};

struct ratios {
	double of[ROUNDS];
};

static void side_free(struct side *side)
{
	instance_free(&side->instance);
	schedule_free(&side->schedule);
	free(side->layers.items);
}

static int side_open(struct side *side, struct run *run, bool has_defaults, struct error *err)
{
	side->layers = run->layers;
	side->layers.items = xmemdup(run->layers.items, run->layers.count * sizeof(struct layer));
	for (size_t i = 0; has_defaults && i < side->layers.count; i++)
		if (run_take_default(run, &side->layers.items[i], err) < 0)
			return failure(err);
	if (schedule_make(&side->schedule, &run->graph, &side->layers, &run->runtime, false, err) <
		    0 ||
	    instance_open(&side->instance, &side->schedule, err) < 0)
		return failure(err);
	return instance_load(&side->instance, (uint64_t)run->options.seed, err);
}

/* Gives the time of each layer in one iteration, and after those the whole model's. */
static int take_turn(struct side *side, double *seconds, struct error *err)
{
	const struct schedule *schedule = &side->schedule;
	double start, own;
	int iterations = 0;

	if (instance_run(&side->instance, err) < 0)
		return failure(err);
	for (size_t i = 0; i < schedule->step_count; i++) {
		const struct layer *layer = layer_of(&side->layers, schedule->steps[i].node);

		if (instance_time_step(&side->instance, i, &own, err) < 0)
			return failure(err);
		if (layer)
			seconds[layer - side->layers.items] += own;
	}
	for (start = clock_now(); clock_now() - start < TURN_SECONDS || iterations == 0;
	     iterations++)
		if (instance_run(&side->instance, err) < 0)
			return failure(err);
	seconds[side->layers.count] = (clock_now() - start) / iterations;
	return 0;
}

static int smaller_first(const void *left, const void *right)
{
	const double *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

/* Sorted speedups over the defaults: for each layer, and after those for the whole model. */
static int race(struct run *run, struct ratios *speedups, struct error *err)
{
	CLEANUP(side_free) struct side tuned = { 0 };
	CLEANUP(side_free) struct side usual = { 0 };
	struct side *sides[] = { &tuned, &usual };
	size_t count = run->layers.count + 1;

	if (side_open(&tuned, run, false, err) < 0 || side_open(&usual, run, true, err) < 0)
		return failure(err);
	for (size_t round = 0; round < ROUNDS; round++) {
		autofree double *seconds = xcalloc(2 * count, sizeof(*seconds));

		for (size_t turn = round; turn < round + 2; turn++)
			if (take_turn(sides[turn % 2], seconds + turn % 2 * count, err) < 0)
				return failure(err);
		for (size_t i = 0; i < count; i++)
			speedups[i].of[round] =
				seconds[i] > 0 ? seconds[count + i] / seconds[i] : 1;
	}
	for (size_t i = 0; i < count; i++)
		qsort(speedups[i].of, ROUNDS, sizeof(double), smaller_first);
	return 0;
}

static bool has_default(const struct run *run, const struct layer *layer)
{
	struct layer usual = *layer;
	struct error ignored;

	return run_take_default(run, &usual, &ignored) == 0 &&
	       config_equal(&usual.config, &layer->config);
}

static bool all_have_defaults(const struct run *run)
{
	for (size_t i = 0; i < run->layers.count; i++)
		if (!has_default(run, &run->layers.items[i]))
			return false;
	return true;
}

/* With --cache, the user has said how a layer is to be judged. Returns how many lost. */
static int judge_layers(struct run *run, const struct ratios *speedups, struct error *err)
{
	int losers = 0;

	for (size_t i = 0; !option_given(run->invocation, &cache_option) && i < run->layers.count;
	     i++) {
		struct layer *layer = &run->layers.items[i];

		if (layer->is_locked || has_default(run, layer))
			continue;
		layer->has_lost = speedups[i].of[ROUNDS - 2] < LOSING_SPEEDUP;
		run_remember_verdict(layer);
		if (layer->has_lost && run_take_default(run, layer, err) < 0)
			return failure(err);
		losers += layer->has_lost;
	}
	return losers;
}

int run_confirm(struct run *run, json_t *tuning, struct error *err)
{
	autofree struct ratios *speedups = xcalloc(run->layers.count + 1, sizeof(*speedups));
	const double *whole = speedups[run->layers.count].of;
	int losers = 0;

	/* The rounds that chose the losers would flatter what is left. */
	if (!all_have_defaults(run) &&
	    (race(run, speedups, err) < 0 || (losers = judge_layers(run, speedups, err)) < 0 ||
	     (losers > 0 && !all_have_defaults(run) && race(run, speedups, err) < 0)))
		return failure(err);
	json_object_set_new(tuning, "reverted", json_integer(losers));
	if (losers > 0)
		report_line(run,
			    "slower within the model, and so back at their defaults: %d workloads",
			    losers);
	if (all_have_defaults(run)) {
		report_line(run, "gain: none; every layer has its default config");
		return 0;
	}
	json_object_set_new(tuning, "speedup", json_real(whole[ROUNDS / 2]));
	json_object_set_new(tuning, "speedup_interval",
			    interval_to_json((struct interval){ whole[1], whole[ROUNDS - 2] }));
	report_line(
		run,
		"gain: the whole model has %.3fx its speed with default configs (%.3fx to %.3fx)",
		whole[ROUNDS / 2], whole[1], whole[ROUNDS - 2]);
	return 0;
}
