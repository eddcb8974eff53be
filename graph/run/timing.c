/* Warm-ups and timed iterations, each copy on its own thread. Printing waits until the end. */
#include <math.h>
#include <pthread.h>

#include "base/clock.h"
#include "base/memory.h"
#include "graph/run/report.h"
#include "measure/backends/cpu/pool.h"

struct runner {
	struct run *run;
	size_t copy;
	pthread_rwlock_t *start_lock; /* held until all have been started */
	double *seconds;	      /* the warm-ups, then the iterations */
	size_t first;		      /* the one to start with */
	pthread_t thread;
	int status;
	struct error err;
};

static int iterate(struct run *run, struct instance *instance, struct error *err)
{
	if (instance_run(instance, err) < 0)
		return failure(err);
	for (size_t i = 0; given(run, RUN_COPY_TO_HOST) && i < run->graph.output_count; i++) {
		autoarena arena = { 0 };
		struct array array;

		if (instance_read(instance, run->graph.outputs[i].tensor, &arena, &array, err) < 0)
			return failure(err);
	}
	return 0;
}

static int pin(const struct run *run, size_t copy, struct error *err)
{
	return CPU_COUNT(&run->options.cores) > 0
		       ? pool_pin(&run->options.cores, copy * run->options.threads, err)
		       : 0;
}

static void *run_copy(void *argument)
{
	struct runner *runner = argument;
	struct run *run = runner->run;
	struct instance *instance = &run->copies[runner->copy];

	if (runner->copy > 0)
		runner->status = pin(run, runner->copy, &runner->err);
	pthread_rwlock_rdlock(runner->start_lock);
	pthread_rwlock_unlock(runner->start_lock);
	for (size_t i = runner->first;
	     runner->status == 0 && i < run->options.warm_ups + run->options.iterations; i++) {
		double start = clock_now();

		runner->status = iterate(run, instance, &runner->err);
		runner->seconds[i] = clock_now() - start;
	}
	if (runner->status == 0)
		runner->status = instance_check_faults(instance, &runner->err);
	if (runner->copy > 0)
		pool_stop();
	return NULL;
}

static int run_together(struct runner *runners, size_t count, struct error *err)
{
	pthread_rwlock_t start_lock = PTHREAD_RWLOCK_INITIALIZER;
	size_t started = 1;
	int status = 0;

	pthread_rwlock_wrlock(&start_lock);
	for (size_t i = 0; i < count; i++)
		runners[i].start_lock = &start_lock;
	while (started < count && (errno = pthread_create(&runners[started].thread, NULL, run_copy,
							  &runners[started])) == 0)
		started++;
	if (started < count)
		status = fail_errno(err, "cannot start copy %zu", started + 1);
	pthread_rwlock_unlock(&start_lock);
	run_copy(runners);
	for (size_t i = 0; i < started; i++) {
		if (i > 0)
			pthread_join(runners[i].thread, NULL);
		if (status == 0 && runners[i].status < 0) {
			*err = runners[i].err;
			status = runners[i].status;
		}
	}
	return status;
}

static void report_statistics(struct run *run, const json_t *times)
{
	double count = (double)json_array_size(times), mean = 0, squares = 0, least = INFINITY,
	       most = 0;
	double deviation;
	const json_t *time;
	size_t i;

	json_array_foreach(times, i, time) {
		mean += json_real_value(time) / count;
		least = fmin(least, json_real_value(time));
		most = fmax(most, json_real_value(time));
	}
	json_array_foreach(times, i, time)
		squares += pow(json_real_value(time) - mean, 2);
	deviation = sqrt(squares / fmax(count - 1, 1));
	report_put(run, "seconds",
		   json_pack("{s:f, s:f, s:f, s:f}", "mean", mean, "deviation", deviation, "min",
			     least, "max", most));
	report_line(run, "mean %.3f ms, deviation %.3f ms, min %.3f ms, max %.3f ms", mean * 1e3,
		    deviation * 1e3, least * 1e3, most * 1e3);
}

static void report_times(struct run *run, const struct runner *runners)
{
	const struct run_options *options = &run->options;
	json_t *warm_ups = json_array(), *iterations = json_array();

	for (size_t copy = 0; copy < options->copies; copy++) {
		autofree char *label = format_string("copy %zu ", copy + 1);

		for (size_t i = 0; i < options->warm_ups + options->iterations; i++) {
			bool is_warm_up = i < options->warm_ups;
			double seconds = runners[copy].seconds[i];

			json_array_append_new(is_warm_up ? warm_ups : iterations,
					      json_real(seconds));
			report_line(run, "%s%s %zu: %.3f ms", options->copies > 1 ? label : "",
				    is_warm_up ? "warm-up" : "iteration",
				    1 + (is_warm_up ? i : i - options->warm_ups), seconds * 1e3);
		}
	}
	report_put(run, "warmup_seconds", warm_ups);
	report_put(run, "iteration_seconds", iterations);
	if (options->iterations > 0)
		report_statistics(run, iterations);
}

/* The inspection counts as the first warm-up, unless it dumps or compares values. */
static int start_first_copy(struct run *run, struct runner *runner, struct error *err)
{
	bool is_warm_up = run->options.warm_ups > 0 && !run_looks_at_values(run);
	double start = clock_now();

	if (pin(run, 0, err) < 0)
		return failure(err);
	if (!run_needs_inspection(run))
		return 0;
	if (run_inspect(run, err) < 0)
		return failure(err);
	if (is_warm_up)
		runner->seconds[runner->first++] = clock_now() - start;
	return 0;
}

int run_time(struct run *run, struct error *err)
{
	size_t copies = run->options.copies, each = run->options.warm_ups + run->options.iterations;
	autofree struct runner *runners = xcalloc(copies, sizeof(*runners));
	autofree double *seconds = calloc(copies * each + 1, sizeof(*seconds));

	if (!seconds)
		return fail_memory(err);
	for (size_t i = 0; i < copies; i++)
		runners[i] = (struct runner){ .run = run,
					      .copy = i,
					      .seconds = seconds + i * each,
					      .first = given(run, RUN_FAKE_FIRST) &&
						       run->options.warm_ups > 0 };
	if (start_first_copy(run, runners, err) < 0 || run_together(runners, copies, err) < 0)
		return failure(err);
	report_times(run, runners);
	return invocation_flush(run->invocation, err);
}
