#include "daemon/workers/reference.h"

#include <math.h>

#include "daemon/workers/race_request.h"

#define MIN_SECONDS 600

static int start(struct reference *reference, struct error *err)
{
	reference->opening = worker_config_opening(reference->shop, "reference");
	reference->shapes = json_array();
	reference->worker = (struct worker){ .scratch = reference->shop->scratch,
					     .opening = reference->opening };
	return reference->opening && reference->shapes ? 0 : fail_memory(err);
}

static bool has_run_at(const struct reference *reference, const json_t *shape)
{
	for (size_t i = 0; i < json_array_size(reference->shapes); i++)
		if (json_equal(json_array_get(reference->shapes, i), shape))
			return true;
	return false;
}

static int build(struct reference *reference, const json_t *spec, const struct cancel_token *cancel,
		 struct error *err)
{
	struct built *built = &reference->built;

	if (*built->path && !task_builds_per_shape(reference->shop->workload->task))
		return 0;
	strcpy(built->path, "./reference");
	if (build_with(&reference->worker, reference->shop, spec, cancel, built, err) < 0)
		return failure(err);
	if (built->outcome.status != TRIAL_OK)
		return fail_input(err, "the reference does not compile: %s", built->outcome.reason);
	return 0;
}

/* The race's first entrant only sizes the scratch arguments. */
static int run(struct reference *reference, const struct workload *workload, const struct race *of,
	       const struct cancel_token *cancel, struct error *err)
{
	const struct worker_config *shop = reference->shop;
	const struct race race = { .kind = RACE_CHECK, .count = 1, .nearby = of->nearby };
	double seconds = of->nearby ? fmax(shop->timeout, 100 * reference->seconds)
				    : fmax(MIN_SECONDS, 100 * shop->timeout);
	autojson *entrants =
		json_pack("[o]", entrant_to_json(workload, &of->configs[0], &reference->built));
	autofree struct race_result *result = malloc(sizeof(*result));
	autolock lock = { .fd = -1 };

	if (!result)
		return fail_memory(err);
	if (device_lock_take(&lock, shop->locking, CPU_DEVICE, LOCK_TO_COMPILE, cancel, err) < 0 ||
	    race_with(&reference->worker, &race, entrants,
		      &(struct call_limits){ cancel, seconds, fmax(seconds, MIN_SECONDS) }, result,
		      err) < 0)
		return failure(err);
	if (result->failed >= 0)
		return fail_input(err, "the reference failed: %s", result->outcomes[0].reason);
	if (!of->nearby) {
		reference->seconds = result->outcomes[0].seconds;
		/* Its buffers would take memory for the whole search. */
		worker_stop(&reference->worker);
	}
	return 0;
}

int reference_run(struct reference *reference, const struct race *race,
		  const struct cancel_token *cancel, struct error *err)
{
	const struct workload *workload = race->nearby ? race->nearby : reference->shop->workload;
	autojson *spec = build_order(workload, &race->configs[0]);
	json_t *shape = json_object_get(spec, "shape");

	if (!workload->task->reference_entry || has_run_at(reference, shape))
		return 0;
	if (!spec)
		return fail_memory(err);
	if ((!reference->opening && start(reference, err) < 0) ||
	    build(reference, spec, cancel, err) < 0 ||
	    run(reference, workload, race, cancel, err) < 0)
		return failure(err);
	return json_push(reference->shapes, json_incref(shape), err);
}

void reference_free(struct reference *reference)
{
	worker_stop(&reference->worker);
	json_decref(reference->opening);
	json_decref(reference->shapes);
}
