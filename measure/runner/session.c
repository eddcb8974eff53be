#include "measure/runner/session.h"

#include "measure/candidate/plan.h"
#include "measure/check/reference_output.h"
#include "measure/confine/confine.h"
#include "measure/runner/build_inputs.h"
#include "measure/runner/isolate.h"
#include "measure/runner/racing.h"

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

/* A step in which the job's code runs: in the compiler, or as a kernel. */
struct venture {
	struct session *session;
	int (*run)(void *context, void *result, struct error *err);
	void *context;
};

static int run_in_child(void *context, void *result, struct error *err)
{
	const struct venture *venture = context;

	if (venture->session->is_confined && confine_signals(getpid(), err) < 0)
		return failure(err);
	return venture->run(venture->context, result, err);
}

/* 1 if the step came to its end. 0 if its process did not, with the @reply that says so. */
static int undertake(struct venture *venture, void *result, size_t result_size, json_t **reply,
		     struct error *err)
{
	struct isolation isolation = { .finished = true };

	if ((venture->session->buffers.station.backend->survives_fork
		     ? isolate(run_in_child, venture, result, result_size, &isolation, err)
		     : venture->run(venture->context, result, err)) < 0)
		return failure(err);
	return isolation.finished
		       ? 1
		       : json_give(reply, json_pack("{s:i}", "ended", isolation.wait_status), err);
}

struct commission {
	struct station *station;
	struct plan *plan;
	const char *path;
};

static int run_build(void *context, void *result, struct error *err)
{
	const struct commission *commission = context;
	const struct station *station = commission->station;

	(void)result;
	return plan_build(commission->plan, station->backend, station->context, commission->path,
			  err);
}

/* On the first line, which is all that most people see. */
static int point_to_confinement(struct error *err)
{
	const struct error original = *err;
	int length = (int)strcspn(original.message, "\n");

	return fail(err, original.kind,
		    "%.*s (builds are confined: name the path under [confine] readable)%s", length,
		    original.message, original.message + length);
}

static int serve_build(struct session *session, json_t *request, json_t **reply, struct error *err)
{
	autoplan plan = { 0 };
	struct commission commission = { &session->buffers.station, &plan,
					 json_get_string(request, "path") };
	struct config config;
	int finished;
	char nothing;

	if (session_set_shape(session, json_object_get(request, "shape"), err) < 0 ||
	    workload_read_config(session->workload, json_object_get(request, "config"), &config,
				 err) < 0 ||
	    plan_init(&plan, session->workload, &config, session->buffers.for_reference, err) < 0)
		return failure(err);
	finished = undertake(&(struct venture){ session, run_build, &commission }, &nothing, 0,
			     reply, err);
	if (finished == ERR_CANDIDATE && session->is_confined &&
	    strstr(err->message, "Permission denied"))
		return point_to_confinement(err);
	return finished > 0 ? json_give(reply, json_object(), err) : finished;
}

struct heat {
	struct workload_buffers *buffers;
	struct race race;
	const char *paths[RACE_MAX_CONFIGS];
};

static int run_heat(void *context, void *result, struct error *err)
{
	struct heat *heat = context;

	return racing_run(heat->buffers, &heat->race, heat->paths, result, err);
}

static int read_heat(struct session *session, json_t *request, struct heat *heat, struct error *err)
{
	json_t *entrants = json_object_get(request, "entrants");

	heat->buffers = &session->buffers;
	heat->race = (struct race){
		.kind = (enum race_kind)json_get_integer(request, "kind"),
		.count = MIN(json_array_size(entrants), RACE_MAX_CONFIGS),
		.compares_runs = json_get_bool(request, "compares_runs"),
		.wanted_seconds = json_get_number(request, "wanted_seconds"),
		.max_seconds = json_get_number(request, "max_seconds"),
	};
	for (size_t i = 0; i < heat->race.count; i++) {
		json_t *entrant = json_array_get(entrants, i);

		heat->paths[i] = json_get_string(entrant, "path");
		if (workload_read_config(session->workload, json_object_get(entrant, "config"),
					 &heat->race.configs[i], err) < 0)
			return failure(err);
	}
	return 0;
}

static int reply_result(const struct race *race, const struct race_result *result, json_t **reply,
			struct error *err)
{
	autojson *outcomes = json_array();

	for (size_t i = 0; i < race->count; i++)
		if (json_push(outcomes, outcome_to_json(&result->outcomes[i]), err) < 0)
			return failure(err);
	return json_give(reply,
			 json_pack("{s:i, s:O}", "failed", result->failed, "outcomes", outcomes),
			 err);
}

static int serve_race(struct session *session, json_t *request, json_t **reply, struct error *err)
{
	struct workload_buffers *buffers = &session->buffers;
	struct race_result result;
	struct heat heat;
	int finished;

	if (session_set_shape(session, json_object_get(request, "shape"), err) < 0 ||
	    read_heat(session, request, &heat, err) < 0 ||
	    workload_buffers_fill(buffers, &heat.race.configs[0], truth_inputs(buffers), err) < 0)
		return failure(err);
	finished = undertake(&(struct venture){ session, run_heat, &heat }, &result, sizeof(result),
			     reply, err);
	return finished > 0 ? reply_result(&heat.race, &result, reply, err) : finished;
}

bool session_is_spent(const struct session *session)
{
	return session->buffers.spoiled || (session->opening && has_living_children());
}

int session_serve(struct session *session, json_t *request, json_t **reply, struct error *err)
{
	static const struct {
		const char *name;
		int (*serve)(struct session *session, json_t *request, json_t **reply,
			     struct error *err);
		bool needs_device;
	} services[] = {
		{ "describe", serve_describe, false }, { "open", session_open, false },
		{ "compiler", serve_compiler, true },  { "dependencies", serve_dependencies, true },
		{ "build", serve_build, true },	       { "race", serve_race, true },
	};
	const char *name = json_get_string(request, "do");

	for (size_t i = 0; i < ARRAY_SIZE(services); i++)
		if (streq(services[i].name, name) &&
		    (session->buffers.station.context || !services[i].needs_device))
			return services[i].serve(session, request, reply, err);
	return fail(err, ERR_FAILED,
		    "the worker cannot '%s' now; it may be of another version than the daemon",
		    name);
}

void session_free(struct session *session)
{
	workload_buffers_free(&session->buffers);
	if (session->buffers.station.context)
		session->buffers.station.backend->close(session->buffers.station.context);
	workload_free(session->workload);
	device_free(session->device);
	task_free(session->task);
	json_decref(session->shape);
	json_decref(session->opening);
}
