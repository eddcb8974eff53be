#include "daemon/marshal.h"

#include <math.h>

#include "daemon/device_lock.h"

/* A wider batch would be chosen knowing less, and cost more trials than it saves time. */
#define WIDEST_BATCH 8
#define HOUSEKEEPING_SECONDS 60
#define MIN_REFERENCE_SECONDS 600
#define LONGEST_RACE_SECONDS 3600
/* Of the time left, what a race may plan to use. The rest is for its last checks and the commit. */
#define PLANNED_SHARE 0.8
#define MAX_RETAKES 2
#define PAUSE_BEFORE_RETAKE_SECONDS 0.05

static int read_result(const json_t *reply, size_t count, struct race_result *out,
		       struct error *err)
{
	int64_t failed = json_get_integer(reply, "failed");

	if (failed >= (int64_t)count)
		return fail(err, ERR_FAILED, "the worker blames an entrant that does not exist");
	out->failed = (int)MAX(failed, -1);
	for (size_t i = 0; i < count; i++)
		if (outcome_from_json(json_array_get(json_object_get(reply, "outcomes"), i),
				      &out->outcomes[i], err) < 0)
			return failure(err);
	return 0;
}

static int race_with(struct worker *worker, const struct race *race, json_t *entrants,
		     const struct call_limits *limits, struct race_result *out, struct error *err)
{
	double max_seconds = fmin(PLANNED_SHARE * (limits->patience->deadline - clock_now()),
				  LONGEST_RACE_SECONDS);
	autojson *request = json_pack("{s:s, s:i, s:O, s:f, s:f}", "do", "race", "kind",
				      (int)race->kind, "entrants", entrants, "wanted_seconds",
				      race->wanted_seconds, "max_seconds", max_seconds);
	autojson *reply = NULL;
	struct casualty casualty;
	int status = worker_call(worker, request, limits, &reply, &casualty, err);

	if (status != 0)
		return status < 0 ? status : read_result(reply, race->count, out, err);
	out->failed = (int)MIN(casualty.entrant, race->count - 1);
	out->outcomes[out->failed] = casualty.outcome;
	return 0;
}

static json_t *entrant_to_json(const struct workshop *shop, const struct config *config,
			       const struct built *built)
{
	return json_pack("{s:o, s:s}", "config", config_to_json(shop->workload, config), "path",
			 built->path);
}

/* Leaves the right outputs in the scratch directory. @config only sizes the scratch arguments. */
static int run_reference(const struct workshop *shop, const struct config *config,
			 const struct patience *patience, struct race_result *result,
			 struct error *err)
{
	double seconds = fmax(MIN_REFERENCE_SECONDS, 100 * shop->timeout);
	autojson *opening = workshop_opening(shop, "reference");
	autoworker worker = { .scratch = shop->scratch, .opening = opening };
	const struct race race = { .kind = RACE_CHECK, .count = 1 };
	struct built built = { .path = "./reference" };
	autolock lock = { .fd = -1 };
	autojson *entrants = NULL;

	if (!opening)
		return fail_memory(err);
	if (build_with(&worker, shop, config, patience, &built, err) < 0)
		return failure(err);
	if (built.outcome.status != TRIAL_OK)
		return fail_input(err, "the reference does not compile: %s", built.outcome.reason);
	entrants = json_pack("[o]", entrant_to_json(shop, config, &built));
	if (device_lock_take(&lock, shop->locking, CPU_DEVICE, LOCK_TO_COMPILE, patience, err) <
		    0 ||
	    race_with(&worker, &race, entrants, &(struct call_limits){ patience, seconds, seconds },
		      result, err) < 0)
		return failure(err);
	if (result->failed >= 0)
		return fail_input(err, "the reference failed: %s", result->outcomes[0].reason);
	return 0;
}

static int prepare(struct measurer *self, const struct config *config, struct error *err)
{
	return builds_request(CONTAINER_OF(self, struct marshal, measurer)->builds, config, err);
}

/* Lists the entrants with their builds, or sets out->failed. */
static int gather(struct marshal *marshal, const struct race *race, const struct patience *patience,
		  json_t *entrants, struct race_result *out, struct error *err)
{
	struct built built;

	for (size_t i = 0; i < race->count; i++) {
		if (builds_wait(marshal->builds, &race->entrants[i], patience, &built, err) < 0)
			return failure(err);
		if (built.outcome.status != TRIAL_OK) {
			out->failed = (int)i;
			out->outcomes[i] = built.outcome;
			return 0;
		}
		if (json_push(entrants, entrant_to_json(marshal->shop, &race->entrants[i], &built),
			      err) < 0)
			return failure(err);
	}
	return 0;
}

static int race_on_device(struct marshal *marshal, const struct race *race, json_t *entrants,
			  const struct patience *patience, struct race_result *out,
			  struct error *err)
{
	const struct workshop *shop = marshal->shop;
	const struct call_limits limits = { patience, shop->timeout,
					    fmax(shop->timeout, HOUSEKEEPING_SECONDS) };
	bool on_host = shop->device->uses_host_cores;
	autolock lock = { .fd = -1 };

	if ((on_host && builds_drain(marshal->builds, patience, err) < 0) ||
	    device_lock_take(&lock, shop->locking, on_host ? CPU_DEVICE : shop->device->id,
			     LOCK_TO_TIME, patience, err) < 0 ||
	    race_with(&marshal->timer, race, entrants, &limits, out, err) < 0)
		return failure(err);
	for (size_t i = 0; i < race->count; i++)
		out->outcomes[i].contended = lock.missed;
	return 0;
}

static bool was_disturbed(const struct race_result *result)
{
	return result->failed < 0 && result->outcomes[0].disturbed;
}

/* Retakes help against a burst of load. While they do not, timings are only marked. */
static int race_until_calm(struct marshal *marshal, const struct race *race, json_t *entrants,
			   const struct patience *patience, struct race_result *out,
			   struct error *err)
{
	autofree struct race_result *retake = NULL;
	double start = clock_now(), seconds;
	int status = race_on_device(marshal, race, entrants, patience, out, err);

	seconds = clock_now() - start;
	for (int i = 1; status == 0 && was_disturbed(out) && !marshal->is_host_busy &&
			clock_now() + 2 * seconds < patience->deadline;
	     i++) {
		if (!retake && !(retake = malloc(sizeof(*retake))))
			return fail_memory(err);
		clock_sleep(i * PAUSE_BEFORE_RETAKE_SECONDS);
		*retake = (struct race_result){ .failed = -1 };
		status = race_on_device(marshal, race, entrants, patience, retake, err);
		if (status < 0)
			return status == ERR_STOPPED ? 0 : status;
		*out = *retake;
		marshal->is_host_busy = i == MAX_RETAKES;
	}
	if (status == 0 && out->failed < 0 && !was_disturbed(out))
		marshal->is_host_busy = false;
	return status;
}

/* Opening a device can take as long as a build, so it is done while the builds are under way. */
static int ready_timer(struct marshal *marshal, const struct patience *patience, struct error *err)
{
	autolock lock = { .fd = -1 };

	if (marshal->timer.pid != 0)
		return 0;
	if (device_lock_take(&lock, marshal->shop->locking, CPU_DEVICE, LOCK_TO_COMPILE, patience,
			     err) < 0)
		return failure(err);
	return worker_ready(&marshal->timer, patience, err);
}

static int hold_race(struct measurer *self, const struct race *race,
		     const struct patience *patience, struct race_result *out, struct error *err)
{
	struct marshal *marshal = CONTAINER_OF(self, struct marshal, measurer);
	autojson *entrants = json_array();

	if (race->kind == RACE_PLAYOFF)
		builds_abandon(marshal->builds);
	for (size_t i = 0; i < race->count; i++)
		if (prepare(self, &race->entrants[i], err) < 0)
			return failure(err);
	if (marshal->shop->workload->task->reference_entry && !marshal->has_run_reference &&
	    run_reference(marshal->shop, &race->entrants[0], patience, out, err) < 0)
		return failure(err);
	marshal->has_run_reference = true;

	*out = (struct race_result){ .failed = -1 };
	if (ready_timer(marshal, patience, err) < 0 ||
	    gather(marshal, race, patience, entrants, out, err) < 0)
		return failure(err);
	return out->failed >= 0 ? 0 : race_until_calm(marshal, race, entrants, patience, out, err);
}

int marshal_init(struct marshal *marshal, const struct workshop *shop, struct error *err)
{
	size_t width = MIN(shop->settings->compile_jobs, WIDEST_BATCH);

	*marshal = (struct marshal){
		.measurer = { width, !shop->device->uses_host_cores, prepare, hold_race },
		.shop = shop,
		.opening = workshop_opening(shop, "time"),
	};
	marshal->timer = (struct worker){ .scratch = shop->scratch, .opening = marshal->opening };
	return marshal->opening ? builds_new(shop, width, &marshal->builds, err) : fail_memory(err);
}

void marshal_free(struct marshal *marshal)
{
	worker_stop(&marshal->timer);
	builds_free(marshal->builds);
	json_decref(marshal->opening);
}
