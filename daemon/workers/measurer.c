#include "daemon/workers/measurer.h"

#include <math.h>

#include "daemon/workers/device_lock.h"
#include "daemon/workers/race_request.h"

/* A wider batch would be chosen knowing less, and cost more trials than it saves time. */
#define WIDEST_BATCH 8
#define HOUSEKEEPING_SECONDS 60
#define MAX_RETAKES 2
#define PAUSE_BEFORE_RETAKE_SECONDS 0.05

static int prepare_at(struct measurer *self, const struct workload *workload,
		      const struct config *config, struct error *err)
{
	return builds_request(CONTAINER_OF(self, struct worker_measurer, measurer)->builds,
			      workload, config, err);
}

static int prepare(struct measurer *self, const struct config *config, struct error *err)
{
	return prepare_at(self,
			  CONTAINER_OF(self, struct worker_measurer, measurer)->shop->workload,
			  config, err);
}

static const struct workload *workload_of(const struct worker_measurer *marshal,
					  const struct race *race)
{
	return race->nearby ? race->nearby : marshal->shop->workload;
}

/* Lists the entrants with their builds, or sets out->failed. */
static int gather(struct worker_measurer *marshal, const struct race *race,
		  const struct cancel_token *cancel, json_t *entrants, struct race_result *out,
		  struct error *err)
{
	const struct workload *workload = workload_of(marshal, race);
	struct built built;

	for (size_t i = 0; i < race->count; i++) {
		if (builds_wait(marshal->builds, workload, &race->configs[i], cancel, &built, err) <
		    0)
			return failure(err);
		if (built.outcome.status != TRIAL_OK) {
			out->failed = (int)i;
			out->outcomes[i] = built.outcome;
			return 0;
		}
		if (i == 0 && !race->nearby && task_builds_per_shape(workload->task))
			marshal->measurer.nearby_costs.build_seconds =
				built.seconds / (double)marshal->measurer.batch +
				marshal->reference.built.seconds;
		if (json_push(entrants, entrant_to_json(workload, &race->configs[i], &built), err) <
		    0)
			return failure(err);
	}
	return 0;
}

/* True once in a job, if a kernel failed on inputs that were not the task's own. */
static bool fell_on_moved_inputs(struct worker_measurer *marshal)
{
	autofree char *mark = format_string("%s/" PERTURBED_INPUTS_MARK, marshal->shop->scratch);

	if (marshal->has_met_moved_inputs || !mark || access(mark, F_OK) < 0)
		return false;
	return marshal->has_met_moved_inputs = true;
}

/* A check at another shape takes no times, and so may share the CPU with the builds. */
static int race_on_device(struct worker_measurer *marshal, const struct race *race,
			  json_t *entrants, const struct cancel_token *cancel,
			  struct race_result *out, struct error *err)
{
	const struct worker_config *shop = marshal->shop;
	const struct call_limits limits = { cancel, race->nearby ? race->timeout : shop->timeout,
					    fmax(shop->timeout, HOUSEKEEPING_SECONDS) };
	bool on_host = shop->device->uses_host_cores, shares_cpu = on_host && race->nearby;
	autolock lock = { .fd = -1 };

	if ((on_host && !shares_cpu && builds_drain(marshal->builds, cancel, err) < 0) ||
	    device_lock_take(&lock, shop->locking, on_host ? CPU_DEVICE : shop->device->id,
			     shares_cpu ? LOCK_TO_COMPILE : LOCK_TO_TIME, cancel, err) < 0)
		return failure(err);
	do {
		if (race_with(&marshal->timer, race, entrants, &limits, out, err) < 0)
			return failure(err);
	} while (out->failed >= 0 && fell_on_moved_inputs(marshal));
	for (size_t i = 0; i < race->count; i++)
		out->outcomes[i].contended = lock.missed;
	return 0;
}

static bool was_disturbed(const struct race_result *result)
{
	return result->failed < 0 && result->outcomes[0].disturbed;
}

/* Retakes help against a burst of load. While they do not, timings are only marked. */
static int race_until_calm(struct worker_measurer *marshal, const struct race *race,
			   json_t *entrants, const struct cancel_token *cancel,
			   struct race_result *out, struct error *err)
{
	autofree struct race_result *retake = NULL;
	double start = clock_now(), seconds;
	int status = race_on_device(marshal, race, entrants, cancel, out, err);

	seconds = clock_now() - start;
	for (int i = 1; status == 0 && was_disturbed(out) && !marshal->is_host_busy &&
			clock_now() + 2 * seconds < cancel->deadline;
	     i++) {
		if (!retake && !(retake = malloc(sizeof(*retake))))
			return fail_memory(err);
		clock_sleep(i * PAUSE_BEFORE_RETAKE_SECONDS);
		*retake = (struct race_result){ .failed = -1 };
		status = race_on_device(marshal, race, entrants, cancel, retake, err);
		if (status < 0)
			return status == ERR_STOPPED ? 0 : status;
		for (size_t entrant = 0; retake->failed < 0 && entrant < race->count; entrant++)
			retake->outcomes[entrant].varies |= out->outcomes[entrant].varies;
		*out = *retake;
		marshal->is_host_busy = i == MAX_RETAKES;
	}
	if (status == 0 && out->failed < 0 && !was_disturbed(out))
		marshal->is_host_busy = false;
	return status;
}

/* Opening a device can take as long as a build, so it is done while the builds are under way. */
static int ready_timer(struct worker_measurer *marshal, const struct cancel_token *cancel,
		       struct error *err)
{
	autolock lock = { .fd = -1 };

	if (marshal->timer.pid != 0)
		return 0;
	if (device_lock_take(&lock, marshal->shop->locking, CPU_DEVICE, LOCK_TO_COMPILE, cancel,
			     err) < 0)
		return failure(err);
	return worker_ready(&marshal->timer, cancel, err);
}

static int hold_race(struct measurer *self, const struct race *race,
		     const struct cancel_token *cancel, struct race_result *out, struct error *err)
{
	struct worker_measurer *marshal = CONTAINER_OF(self, struct worker_measurer, measurer);
	const struct workload *workload = workload_of(marshal, race);
	autojson *entrants = json_array();

	if (race->kind == RACE_PLAYOFF)
		builds_abandon(marshal->builds);
	for (size_t i = 0; i < race->count; i++)
		if (prepare_at(self, workload, &race->configs[i], err) < 0)
			return failure(err);
	if (reference_run(&marshal->reference, race, cancel, err) < 0)
		return failure(err);
	self->nearby_costs.reference_seconds = marshal->reference.seconds;

	*out = (struct race_result){ .failed = -1 };
	if (ready_timer(marshal, cancel, err) < 0 ||
	    gather(marshal, race, cancel, entrants, out, err) < 0)
		return failure(err);
	return out->failed >= 0 ? 0 : race_until_calm(marshal, race, entrants, cancel, out, err);
}

int worker_measurer_init(struct worker_measurer *marshal, const struct worker_config *shop,
			 struct error *err)
{
	size_t width = MIN(shop->settings->compile_jobs, WIDEST_BATCH);

	*marshal = (struct worker_measurer){
		.measurer = { .batch = width,
			      .builds_while_timing = !shop->device->uses_host_cores,
			      .prepare = prepare,
			      .race = hold_race,
			      .prepare_nearby = prepare_at },
		.shop = shop,
		.reference.shop = shop,
		.opening = worker_config_opening(shop, "time"),
	};
	marshal->timer = (struct worker){ .scratch = shop->scratch, .opening = marshal->opening };
	return marshal->opening ? builds_new(shop, width, &marshal->builds, err) : fail_memory(err);
}

void worker_measurer_free(struct worker_measurer *marshal)
{
	worker_stop(&marshal->timer);
	reference_free(&marshal->reference);
	builds_free(marshal->builds);
	json_decref(marshal->opening);
}
