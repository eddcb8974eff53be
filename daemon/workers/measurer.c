#include "daemon/workers/measurer.h"

#include <math.h>

/* A wider batch would be chosen knowing less, and cost more trials than it saves time. */
#define WIDEST_BATCH 8
#define HOUSEKEEPING_SECONDS 60
#define MIN_REFERENCE_SECONDS 600
#define MAX_REPEATS 2
#define PAUSE_BEFORE_REPEAT_SECONDS 0.05

static struct worker_measurer *self_of(struct measurer *measurer)
{
	return CONTAINER_OF(measurer, struct worker_measurer, measurer);
}

static int prepare_at(struct measurer *measurer, const struct workload *workload,
		      const struct config *config, struct error *err)
{
	return builds_request(self_of(measurer)->builds, workload, config, err);
}

static int prepare(struct measurer *measurer, const struct config *config, struct error *err)
{
	return prepare_at(measurer, self_of(measurer)->config->workload, config, err);
}

static const struct workload *workload_of(const struct worker_measurer *self,
					  const struct race *race)
{
	return race->nearby ? race->nearby : self->config->workload;
}

static int build_reference(struct worker_measurer *self, const struct build_spec *spec,
			   const struct cancel_token *cancel, struct error *err)
{
	struct build_result *built = &self->reference_build;

	if (*built->path && !task_builds_per_shape(self->config->workload->task))
		return 0;
	strcpy(built->path, "./reference");
	if (worker_build(&self->reference, spec, cancel, built, err) < 0)
		return failure(err);
	if (built->outcome.status != TRIAL_OK)
		return fail_input(err, "the reference does not compile: %s", built->outcome.reason);
	return 0;
}

/* The race's first config only sizes the scratch arguments. */
static int run_reference(struct worker_measurer *self, const struct race *of,
			 const struct cancel_token *cancel, struct error *err)
{
	const struct worker_config *config = self->config;
	const struct race race = {
		.kind = RACE_CHECK, .configs = { of->configs[0] }, .count = 1, .nearby = of->nearby
	};
	double *own_seconds = &self->measurer.nearby_costs.reference_seconds;
	double seconds = of->nearby && !config->range
				 ? fmax(config->timeout, 100 * *own_seconds)
				 : fmax(MIN_REFERENCE_SECONDS, 100 * config->timeout);
	const struct call_limits limits = { cancel, seconds, fmax(seconds, MIN_REFERENCE_SECONDS) };
	const char *path = self->reference_build.path;
	autolock lock = { .fd = -1 };
	struct race_result result;

	if (device_lock_share_cpu(&lock, config->locking, cancel, err) < 0 ||
	    worker_race(&self->reference, &race, &path, &limits, &result, err) < 0)
		return failure(err);
	if (result.failed >= 0)
		return fail_input(err, "the reference failed: %s", result.outcomes[0].reason);
	if (!of->nearby) {
		*own_seconds = result.outcomes[0].seconds;
		/* Its buffers would take memory for the whole search. */
		worker_stop(&self->reference);
	}
	return 0;
}

/* A task's reference runs once at each shape, on the host. Its failure is ERR_INPUT. */
static int make_right_outputs(struct worker_measurer *self, const struct race *race,
			      const struct cancel_token *cancel, struct error *err)
{
	const struct workload *workload = workload_of(self, race);
	CLEANUP(build_spec_free) struct build_spec spec = build_spec_of(workload, race->configs);

	if (!workload->task->reference_entry || workload->task->verify_entry)
		return 0;
	for (size_t i = 0; i < json_array_size(self->reference_shapes); i++)
		if (json_equal(json_array_get(self->reference_shapes, i), spec.shape))
			return 0;
	if (build_reference(self, &spec, cancel, err) < 0 ||
	    run_reference(self, race, cancel, err) < 0)
		return failure(err);
	json_array_append(self->reference_shapes, spec.shape);
	return 0;
}

/* Fills @builds, or sets out->failed. */
static int wait_for_builds(struct worker_measurer *self, const struct race *race,
			   const struct cancel_token *cancel, struct build_result *builds,
			   struct race_result *out, struct error *err)
{
	const struct workload *workload = workload_of(self, race);

	for (size_t i = 0; i < race->count; i++) {
		struct build_result *built = &builds[i];

		if (builds_wait(self->builds, workload, &race->configs[i], cancel, built, err) < 0)
			return failure(err);
		if (built->outcome.status != TRIAL_OK) {
			out->failed = (int)i;
			out->outcomes[i] = built->outcome;
			return 0;
		}
		if (i == 0 && !race->nearby && task_builds_per_shape(workload->task))
			self->measurer.nearby_costs.build_seconds =
				built->seconds / (double)self->measurer.batch +
				self->reference_build.seconds;
	}
	return 0;
}

/* True once in a job, if a kernel failed on inputs that were not the task's own. */
static bool failed_on_perturbed_inputs(struct worker_measurer *self)
{
	autofree char *mark = format_string("%s/" PERTURBED_INPUTS_MARK, self->config->scratch);

	if (self->has_seen_perturbed_inputs || access(mark, F_OK) < 0)
		return false;
	return self->has_seen_perturbed_inputs = true;
}

/* A check at another shape takes no times, and so may share the CPU with the builds. */
static int race_on_device(struct worker_measurer *self, const struct race *race,
			  const char *const *paths, const struct cancel_token *cancel,
			  struct race_result *out, struct error *err)
{
	const struct worker_config *config = self->config;
	const struct call_limits limits = { cancel, race->nearby ? race->timeout : config->timeout,
					    fmax(config->timeout, HOUSEKEEPING_SECONDS) };
	bool on_host = config->device->uses_host_cores,
	     shares_cpu = on_host && race->nearby && race->kind == RACE_CHECK;
	autolock lock = { .fd = -1 };

	if ((on_host && !shares_cpu && builds_drain(self->builds, cancel, err) < 0) ||
	    device_lock_take(&lock, config->locking, on_host ? CPU_DEVICE : config->device->id,
			     shares_cpu ? LOCK_TO_COMPILE : LOCK_TO_TIME, cancel, err) < 0)
		return failure(err);
	do {
		if (worker_race(&self->timer, race, paths, &limits, out, err) < 0)
			return failure(err);
	} while (out->failed >= 0 && failed_on_perturbed_inputs(self));
	for (size_t i = 0; i < race->count; i++)
		out->outcomes[i].contended = lock.missed;
	return 0;
}

static bool was_disturbed(const struct race_result *result)
{
	return result->failed < 0 && result->outcomes[0].disturbed;
}

/* Repeating a race helps against a burst of load. While it does not, timings are only marked. */
static int race_until_undisturbed(struct worker_measurer *self, const struct race *race,
				  const char *const *paths, const struct cancel_token *cancel,
				  struct race_result *out, struct error *err)
{
	double start = clock_now(), seconds;
	int status = race_on_device(self, race, paths, cancel, out, err);
	struct race_result repeat;

	seconds = clock_now() - start;
	for (int i = 1; status == 0 && was_disturbed(out) && !self->is_host_busy &&
			clock_now() + 2 * seconds < cancel->deadline;
	     i++) {
		clock_sleep(i * PAUSE_BEFORE_REPEAT_SECONDS);
		status = race_on_device(self, race, paths, cancel, &repeat, err);
		if (status < 0)
			return status == ERR_STOPPED ? 0 : status;
		for (size_t j = 0; repeat.failed < 0 && j < race->count; j++)
			repeat.outcomes[j].varies |= out->outcomes[j].varies;
		*out = repeat;
		self->is_host_busy = i == MAX_REPEATS;
	}
	if (status == 0 && out->failed < 0 && !was_disturbed(out))
		self->is_host_busy = false;
	return status;
}

/* Opening a device can take as long as a build, so it is done while the builds are under way. */
static int start_timer(struct worker_measurer *self, const struct cancel_token *cancel,
		       struct error *err)
{
	autolock lock = { .fd = -1 };

	if (self->timer.pid != 0)
		return 0;
	if (device_lock_share_cpu(&lock, self->config->locking, cancel, err) < 0)
		return failure(err);
	return worker_start(&self->timer, cancel, err);
}

static int run_race(struct measurer *measurer, const struct race *race,
		    const struct cancel_token *cancel, struct race_result *out, struct error *err)
{
	struct worker_measurer *self = self_of(measurer);
	const struct workload *workload = workload_of(self, race);
	struct build_result builds[RACE_MAX_CONFIGS];
	const char *paths[RACE_MAX_CONFIGS];

	if (race->kind == RACE_PLAYOFF)
		builds_abandon(self->builds);
	for (size_t i = 0; i < race->count; i++)
		if (prepare_at(measurer, workload, &race->configs[i], err) < 0)
			return failure(err);
	*out = (struct race_result){ .failed = -1 };
	if (make_right_outputs(self, race, cancel, err) < 0 || start_timer(self, cancel, err) < 0 ||
	    wait_for_builds(self, race, cancel, builds, out, err) < 0)
		return failure(err);
	for (size_t i = 0; i < race->count; i++)
		paths[i] = builds[i].path;
	return out->failed >= 0 ? 0 : race_until_undisturbed(self, race, paths, cancel, out, err);
}

int worker_measurer_init(struct worker_measurer *self, const struct worker_config *config,
			 struct error *err)
{
	size_t width = MIN(config->settings->compile_jobs, WIDEST_BATCH);

	*self = (struct worker_measurer){
		.measurer = { .batch = width,
			      .builds_while_timing = !config->device->uses_host_cores,
			      .prepare = prepare,
			      .race = run_race,
			      .prepare_nearby = prepare_at },
		.config = config,
		.timer = { .config = config, .role = WORKER_TIME },
		.reference = { .config = config, .role = WORKER_REFERENCE },
		.reference_shapes = json_array(),
	};
	return builds_new(config, width, &self->builds, err);
}

void worker_measurer_free(struct worker_measurer *self)
{
	worker_stop(&self->timer);
	worker_stop(&self->reference);
	json_decref(self->reference_shapes);
	builds_free(self->builds);
}
