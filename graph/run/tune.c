/* --fast-run: a job for each workload, with the budget shared by where the model's time goes. */
#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "cli/jobs/job_set.h"
#include "graph/run/report.h"
#include "lib/local_query.h"

#define USUAL_SECONDS_EACH 15
#define USUAL_SECONDS_AT_MOST 600
/* A shorter job tries only a few configs, and one under the second figure may not end a trial. */
#define LEAST_SECONDS 3
#define BAREST_SECONDS 1.2
#define TIMED_RUNS 3

struct untuned_layer {
	struct layer *layer;
	double cost;	/* of all its nodes in one iteration: seconds, or else operations */
	double ends_at; /* by its job's budget */
};

static int time_layers(struct run *run, struct untuned_layer *untuned, size_t count,
		       struct error *err)
{
	autoschedule schedule = { 0 };
	autoinstance instance = { 0 };
	autofree double *least = NULL;

	if (schedule_make(&schedule, &run->graph, &run->layers, &run->runtime, false, err) < 0 ||
	    instance_open(&instance, &schedule, err) < 0 ||
	    instance_load(&instance, (uint64_t)run->options.seed, err) < 0)
		return failure(err);
	least = xcalloc(schedule.step_count, sizeof(*least));
	for (size_t i = 0; i < TIMED_RUNS * schedule.step_count; i++) {
		size_t step = i % schedule.step_count;
		double seconds;

		if (instance_time_step(&instance, step, &seconds, err) < 0)
			return failure(err);
		least[step] = i == step ? seconds : fmin(least[step], seconds);
	}
	for (size_t step = 0; step < schedule.step_count; step++)
		for (size_t i = 0; i < count; i++)
			if (untuned[i].layer == layer_of(&run->layers, schedule.steps[step].node))
				untuned[i].cost += least[step];
	return 0;
}

/* Timing the model means compiling it, which a short budget cannot spare, and needs one graph. */
static int weigh_layers(struct run *run, struct untuned_layer *untuned, size_t count, double budget,
			struct error *err)
{
	if (run->layers.numbers && count > 1 && budget >= 2 * LEAST_SECONDS * (double)count)
		return time_layers(run, untuned, count, err);
	for (size_t i = 0; i < count; i++) {
		const struct layer *layer = untuned[i].layer;
		struct value slots[SLOT_COUNT], operations;

		workload_bind(layer->workload, &layer->config, slots);
		if (expr_number(layer->workload->task->operations, slots, &operations, err) < 0)
			return failure(err);
		untuned[i].cost = value_number(operations) * (double)layer->node_count;
	}
	return 0;
}

static int slowest_first(const void *left, const void *right)
{
	const struct untuned_layer *a = left, *b = right;

	return a->cost != b->cost ? (a->cost > b->cost ? -1 : 1) : a->layer < b->layer ? -1 : 1;
}

/* For the first of @count. What a job leaves unused goes to the later ones. */
static double share_of(double left, const struct untuned_layer *untuned, size_t count)
{
	double even = left / (double)count, total = 0, weight;
	double least = even >= BAREST_SECONDS ? fmin(even, LEAST_SECONDS) : LEAST_SECONDS;

	for (size_t i = 0; i < count; i++)
		total += untuned[i].cost;
	weight = total > 0 ? untuned->cost / total : 1 / (double)count;
	return fmin(left, least + fmax(left - least * (double)count, 0) * weight);
}

static int make_request(const struct run *run, const struct layer *layer, double budget,
			json_t **out, struct error *err)
{
	const char *cache = option_value(run->invocation, &cache_option);
	struct job_spec spec = JOB_SPEC_INIT;

	spec.cache = run->runtime.backend->is_host ? CACHE_MODEL : CACHE_COLD;
	if (cache && cache_mode_parse(cache, &spec.cache, err) < 0)
		return failure(err);
	spec.kind = "tune";
	spec.method = method_name(METHOD_MEASURED);
	spec.words.task_name = layer->workload->task->name;
	spec.words.shape_object = layer->shape;
	spec.words.device = run->runtime.device->id;
	spec.filter = run_filter(run, layer);
	spec.budget = ceil(budget * 1e3) / 1e3;
	spec.trials = run->options.trials;
	spec.has_seed = option_value(run->invocation, &seed_option) != NULL;
	spec.seed = run->options.seed;
	*out = job_spec_to_json(&spec);
	return job_add_toolchain(*out, run_named_compiler(run), err);
}

static void log_gain(const char *label, const struct job *job)
{
	const struct timing timing = job_timing(job);
	autotext gain = { 0 };

	if (interval_is_set(timing.speedup_interval))
		text_printf(&gain, "; %.2fx the default's speed", timing.speedup);
	log_info("  %s%strials: %" PRId64 "%s", label, *label ? ": " : "", job->tried,
		 text_string(&gain));
}

/* A job that fails leaves its layer as it was. */
static int finish_layer(struct job_set *jobs, int64_t *trials, struct error *err)
{
	bool is_quiet = option_given(jobs->invocation, &quiet_option);
	autojob job = { 0 };
	struct layer *layer;
	const char *label;
	void *tag;

	if (job_set_wait(jobs, !is_quiet && isatty(STDERR_FILENO), &job, &tag, err) < 0)
		return failure(err);
	if (job_was_interrupted() || job.state == JOB_CANCELLED)
		return fail(err, ERR_STOPPED, "tuning was cancelled; its finished trials are kept");
	layer = ((struct untuned_layer *)tag)->layer;
	label = jobs->width > 1 ? layer->words : "";
	if (job_get_error(&job, err) < 0 && !is_quiet)
		log_warning("%s%s%s", label, *label ? ": " : "", err->message);
	else if (!is_quiet)
		log_gain(label, &job);
	layer->is_locked &= !job_has_best(&job);
	layer->has_lost = false;
	*trials += job.tried;
	return 0;
}

/* Of all the devices together, less what the jobs that run have been promised. */
static double time_to_share(const struct job_set *jobs, double deadline)
{
	double now = clock_now(), left = (deadline - now) * (double)jobs->width;

	for (size_t i = 0; i < jobs->count; i++)
		left -= fmax(
			fmin(((struct untuned_layer *)jobs->members[i].tag)->ends_at, deadline) -
				now,
			0);
	return left;
}

/* Starts the first of @count. Returns 0 if another job must end first, and else 1. */
static int start_layer(struct run *run, struct job_set *jobs, struct untuned_layer *untuned,
		       size_t count, double deadline, struct error *err)
{
	double share = 0;
	autojson *request = NULL;

	if (deadline > 0) {
		share = share_of(time_to_share(jobs, deadline), untuned, count);
		/* A share of zero would be no limit. */
		share = fmax(fmin(share, deadline - clock_now()), 1e-3);
	}
	untuned->ends_at = clock_now() + share;
	return make_request(run, untuned->layer, share, &request, err) < 0
		       ? failure(err)
		       : job_set_add(jobs, request, untuned, err);
}

static int tune_layers(struct run *run, struct untuned_layer *untuned, size_t count, double budget,
		       size_t *done, int64_t *trials, struct error *err)
{
	double deadline = budget > 0 ? clock_now() + budget : 0;
	autojobset jobs = { .invocation = run->invocation };

	if (job_set_fit_to_fleet(&jobs, run->runtime.device->id, err) < 0)
		return failure(err);
	while (*done < count &&
	       (budget == 0 || *done == 0 || deadline - clock_now() >= BAREST_SECONDS)) {
		int status = start_layer(run, &jobs, untuned + *done, count - *done, deadline, err);

		if (status < 0 || (status == 0 && finish_layer(&jobs, trials, err) < 0))
			return failure(err);
		if (status > 0 && !option_given(run->invocation, &quiet_option))
			log_info("tuning %zu of %zu: %s", *done + 1, count,
				 untuned[*done].layer->words);
		*done += (size_t)status;
	}
	while (jobs.count > 0)
		if (finish_layer(&jobs, trials, err) < 0)
			return failure(err);
	if (*done < count && !option_given(run->invocation, &quiet_option))
		log_warning("the budget ended before the %zu quickest workloads; another "
			    "--fast-run goes on with them",
			    count - *done);
	return 0;
}

int run_tune(struct run *run, struct error *err)
{
	autofree struct untuned_layer *untuned = xcalloc(run->layers.count, sizeof(*untuned));
	double start = clock_now(), budget = run->options.budget;
	size_t count = 0, done = 0;
	int64_t trials = 0;
	json_t *tuning;
	int status;

	for (size_t i = 0; i < run->layers.count; i++)
		if (!run->layers.items[i].is_exact || option_given(run->invocation, &retune_option))
			untuned[count++].layer = &run->layers.items[i];
	if (budget == 0 && run->options.trials == 0)
		budget = fmin(USUAL_SECONDS_EACH * (double)count, USUAL_SECONDS_AT_MOST);
	if (weigh_layers(run, untuned, count, budget, err) < 0)
		return failure(err);
	qsort(untuned, count, sizeof(*untuned), slowest_first);
	status = tune_layers(run, untuned, count,
			     budget > 0 ? fmax(start + budget - clock_now(), budget / 2) : 0, &done,
			     &trials, err);
	job_stop_catching_interrupts();
	if (status < 0 || run_choose_again(run, err) < 0)
		return failure(err);
	tuning = json_pack("{s:I, s:I, s:I, s:f}", "jobs", (json_int_t)done, "left",
			   (json_int_t)(count - done), "trials", (json_int_t)trials, "seconds",
			   clock_now() - start);
	report_put(run, "tuning", tuning);
	report_line(run, "tune: %.1f s; jobs: %zu; trials: %" PRId64, clock_now() - start, done,
		    trials);
	/* A model that is being compiled has many graphs, and none that can run here. */
	if (done > 0 && run->layers.numbers && run_confirm(run, tuning, err) < 0)
		return failure(err);
	return given(run, RUN_POLICY) ? run_update_lock(run, err) : 0;
}
