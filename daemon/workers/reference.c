#include "daemon/workers/reference.h"

#include <math.h>

#define MIN_SECONDS 600

void reference_runner_init(struct reference_runner *runner, const struct worker_config *config)
{
	*runner =
		(struct reference_runner){ .worker = { .config = config, .role = WORKER_REFERENCE },
					   .shapes = json_array() };
}

static bool has_run_at(const struct reference_runner *runner, const json_t *shape)
{
	for (size_t i = 0; i < json_array_size(runner->shapes); i++)
		if (json_equal(json_array_get(runner->shapes, i), shape))
			return true;
	return false;
}

static int build(struct reference_runner *runner, const struct build_spec *spec,
		 const struct cancel_token *cancel, struct error *err)
{
	struct build_result *built = &runner->built;

	if (*built->path && !task_builds_per_shape(runner->worker.config->workload->task))
		return 0;
	strcpy(built->path, "./reference");
	if (worker_build(&runner->worker, spec, cancel, built, err) < 0)
		return failure(err);
	if (built->outcome.status != TRIAL_OK)
		return fail_input(err, "the reference does not compile: %s", built->outcome.reason);
	return 0;
}

/* The race's first config only sizes the scratch arguments. */
static int run(struct reference_runner *runner, const struct race *of,
	       const struct cancel_token *cancel, struct error *err)
{
	const struct worker_config *config = runner->worker.config;
	const struct race race = {
		.kind = RACE_CHECK, .configs = { of->configs[0] }, .count = 1, .nearby = of->nearby
	};
	double seconds = of->nearby ? fmax(config->timeout, 100 * runner->seconds)
				    : fmax(MIN_SECONDS, 100 * config->timeout);
	const struct call_limits limits = { cancel, seconds, fmax(seconds, MIN_SECONDS) };
	const char *path = runner->built.path;
	autolock lock = { .fd = -1 };
	struct race_result result;

	if (device_lock_share_cpu(&lock, config->locking, cancel, err) < 0 ||
	    worker_race(&runner->worker, &race, &path, &limits, &result, err) < 0)
		return failure(err);
	if (result.failed >= 0)
		return fail_input(err, "the reference failed: %s", result.outcomes[0].reason);
	if (!of->nearby) {
		runner->seconds = result.outcomes[0].seconds;
		/* Its buffers would take memory for the whole search. */
		worker_stop(&runner->worker);
	}
	return 0;
}

int reference_runner_run(struct reference_runner *runner, const struct race *race,
			 const struct cancel_token *cancel, struct error *err)
{
	const struct workload *workload =
		race->nearby ? race->nearby : runner->worker.config->workload;
	CLEANUP(build_spec_free) struct build_spec spec = build_spec_of(workload, race->configs);

	if (!workload->task->reference_entry || has_run_at(runner, spec.shape))
		return 0;
	if (build(runner, &spec, cancel, err) < 0 || run(runner, race, cancel, err) < 0)
		return failure(err);
	json_array_append(runner->shapes, spec.shape);
	return 0;
}

void reference_runner_free(struct reference_runner *runner)
{
	worker_stop(&runner->worker);
	json_decref(runner->shapes);
}
