#include "daemon/workers/measurer.h"

#include <math.h>

/* A wider batch would be chosen knowing less, and cost more trials than it saves time. */
#define WIDEST_BATCH 8
#define HOUSEKEEPING_SECONDS 60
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
				self->reference.built.seconds;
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
	bool on_host = config->device->uses_host_cores, shares_cpu = on_host && race->nearby;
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
	if (reference_runner_run(&self->reference, race, cancel, err) < 0)
		return failure(err);
	measurer->nearby_costs.reference_seconds = self->reference.seconds;

	*out = (struct race_result){ .failed = -1 };
	if (start_timer(self, cancel, err) < 0 ||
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
	};
	reference_runner_init(&self->reference, config);
	return builds_new(config, width, &self->builds, err);
}

void worker_measurer_free(struct worker_measurer *self)
{
	worker_stop(&self->timer);
	reference_runner_free(&self->reference);
	builds_free(self->builds);
}
