#include "measure/session.h"

#include "measure/isolate.h"
#include "measure/plan.h"
#include "measure/racing.h"

static int serve_describe(struct session *session, json_t *request, json_t **reply,
			  struct error *err)
{
	const struct backend *backend = backend_find(json_get_string(request, "backend"), err);
	autojson *devices = json_array();

	(void)session;
	if (!backend || backend->describe(json_get_string(request, "compiler"), devices, err) < 0)
		return failure(err);
	return json_give(reply, json_pack("{s:O}", "devices", devices), err);
}

static int open_workload(struct session *session, json_t *request, struct error *err)
{
	struct shape shape;

	session->opening = json_incref(request);
	if (task_parse(json_object_get(request, "task"), &session->task, err) < 0 ||
	    device_from_json(json_object_get(request, "device"), &session->device, err) < 0)
		return failure(err);
	shape_init(&shape, session->task);
	if (shape_read_json(&shape, json_object_get(request, "shape"), err) < 0)
		return failure(err);
	return workload_new(&shape, session->device->target, &session->workload, err);
}

static int count_threads(const struct workload *workload, size_t *threads, struct error *err)
{
	struct value slots[SLOT_COUNT];

	workload_bind(workload, NULL, slots);
	return workload->task->threads ? expr_count(workload->task->threads, slots, threads, err)
				       : 0;
}

static size_t host_memory_bytes(void)
{
	return (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
}

static int serve_open(struct session *session, json_t *request, json_t **reply, struct error *err)
{
	const char *role = json_get_string(request, "role");
	struct opening opening = { .host_compiler = json_get_string(request, "compiler"),
				   .for_timing = streq(role, "time") };
	struct rig *rig = &session->rig;
	size_t device_bytes;

	if (session->opening)
		return fail(err, ERR_FAILED, "a worker serves one workload");
	if (open_workload(session, request, err) < 0 ||
	    count_threads(session->workload, &opening.threads, err) < 0 ||
	    cache_mode_parse(json_get_string(request, "cache"), &rig->cache, err) < 0)
		return failure(err);
	rig->workload = session->workload;
	rig->truth_path = "truth";
	rig->for_reference = streq(role, "reference");
	rig->station.seed = (uint64_t)json_get_integer(request, "seed");
	device_bytes = rig->for_reference
			       ? 0
			       : (size_t)json_get_integer(session->device->json, "memory_bytes");
	rig->station.free_bytes = device_bytes > 0 ? device_bytes : host_memory_bytes();
	/* The reference runs on the host, on inputs made there: the fill gives the same bits. */
	rig->station.backend =
		rig->for_reference ? &cpu_backend : backend_find(session->device->backend, err);
	if (rig->for_reference)
		rig->cache = CACHE_WARM;
	opening.device = session->device;
	opening.pulse = rig->pulse;
	opening.cold = rig->cache == CACHE_COLD;
	if (!rig->station.backend ||
	    rig->station.backend->open(&opening, &rig->station.context, err) < 0)
		return failure(err);
	return json_give(reply, json_object(), err);
}

static int serve_build(struct session *session, json_t *request, json_t **reply, struct error *err)
{
	struct station *station = &session->rig.station;
	autoplan plan = { 0 };
	struct config config;

	if (workload_read_config(session->workload, json_object_get(request, "config"), &config,
				 err) < 0 ||
	    plan_init(&plan, session->workload, &config, session->rig.for_reference, err) < 0 ||
	    plan_build(&plan, station->backend, station->context, json_get_string(request, "path"),
		       err) < 0)
		return failure(err);
	return json_give(reply, json_object(), err);
}

struct heat {
	struct rig *rig;
	struct race race;
	const char *paths[RACE_MAX_ENTRANTS];
};

static int run_heat(void *context, void *result, struct error *err)
{
	struct heat *heat = context;

	return racing_run(heat->rig, &heat->race, heat->paths, result, err);
}

static int read_heat(struct session *session, json_t *request, struct heat *heat, struct error *err)
{
	json_t *entrants = json_object_get(request, "entrants");

	heat->rig = &session->rig;
	heat->race = (struct race){
		.kind = (enum race_kind)json_get_integer(request, "kind"),
		.count = MIN(json_array_size(entrants), RACE_MAX_ENTRANTS),
		.wanted_seconds = json_get_number(request, "wanted_seconds"),
		.max_seconds = json_get_number(request, "max_seconds"),
	};
	for (size_t i = 0; i < heat->race.count; i++) {
		json_t *entrant = json_array_get(entrants, i);

		heat->paths[i] = json_get_string(entrant, "path");
		if (workload_read_config(session->workload, json_object_get(entrant, "config"),
					 &heat->race.entrants[i], err) < 0)
			return failure(err);
	}
	return 0;
}

static int reply_result(const struct race *race, const struct race_result *result, bool spent,
			json_t **reply, struct error *err)
{
	autojson *outcomes = json_array();

	for (size_t i = 0; i < race->count; i++)
		if (json_push(outcomes, outcome_to_json(&result->outcomes[i]), err) < 0)
			return failure(err);
	return json_give(reply,
			 json_pack("{s:i, s:O, s:b}", "failed", result->failed, "outcomes",
				   outcomes, "spent", spent),
			 err);
}

static int serve_race(struct session *session, json_t *request, json_t **reply, struct error *err)
{
	struct rig *rig = &session->rig;
	struct isolation isolation = { .finished = true };
	struct race_result result;
	struct heat heat;

	if (read_heat(session, request, &heat, err) < 0 ||
	    (!rig->filled && rig_fill(rig, &heat.race.entrants[0], err) < 0))
		return failure(err);
	if ((rig->station.backend->survives_fork
		     ? isolate(run_heat, &heat, &result, sizeof(result), &isolation, err)
		     : run_heat(&heat, &result, err)) < 0)
		return failure(err);
	if (!isolation.finished)
		return json_give(reply,
				 json_pack("{s:i, s:b}", "ended", isolation.wait_status, "spent",
					   isolation.left_processes),
				 err);
	return reply_result(&heat.race, &result, rig->spoiled || isolation.left_processes, reply,
			    err);
}

int session_serve(struct session *session, json_t *request, json_t **reply, struct error *err)
{
	static const struct {
		const char *name;
		int (*serve)(struct session *session, json_t *request, json_t **reply,
			     struct error *err);
		bool needs_device;
	} services[] = {
		{ "describe", serve_describe, false },
		{ "open", serve_open, false },
		{ "build", serve_build, true },
		{ "race", serve_race, true },
	};
	const char *name = json_get_string(request, "do");

	for (size_t i = 0; i < ARRAY_SIZE(services); i++)
		if (streq(services[i].name, name) &&
		    (session->rig.station.context || !services[i].needs_device))
			return services[i].serve(session, request, reply, err);
	return fail(err, ERR_FAILED,
		    "the worker cannot '%s' now; it may be of another version than the daemon",
		    name);
}

void session_free(struct session *session)
{
	rig_free(&session->rig);
	if (session->rig.station.context)
		session->rig.station.backend->close(session->rig.station.context);
	workload_free(session->workload);
	device_free(session->device);
	task_free(session->task);
	json_decref(session->opening);
}
