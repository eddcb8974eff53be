#include "measure/runner/requests.h"

#include "base/memory.h"
#include "measure/backends/table.h"
#include "measure/candidate/plan.h"
#include "measure/check/reference_output.h"
#include "measure/confine/calls.h"
#include "measure/runner/build_inputs.h"
#include "measure/runner/isolate.h"
#include "measure/runner/racing.h"
#include "task/toolchain/compiler.h"

static int serve_describe(const struct describe_request *request, struct worker_reply *reply,
			  struct error *err)
{
	const struct backend *backend = backend_find(request->backend, err);
	autojson *devices = json_array();

	if (!backend || backend->describe(request->compiler, devices, err) < 0)
		return failure(err);
	reply->devices = STEAL(devices);
	return 0;
}

static int serve_compiler(const struct session *session, struct worker_reply *reply)
{
	autotext version = { 0 };

	text_add_compiler_version(&version, session->compiler);
	reply->compiler_version = xstrdup(text_string(&version));
	return 0;
}

/* A step in which the job's code runs: in the compiler, or as a kernel. */
struct step {
	struct session *session;
	int (*run)(const struct step *step, void *result, struct error *err);
	const struct plan *plan;  /* for a build */
	const struct race *race;  /* or for a race */
	const char *const *paths; /* of the builds to make or to race */
};

static int run_in_child(void *context, void *result, struct error *err)
{
	const struct step *step = context;

	if (step->session->is_confined && confine_signals(getpid(), err) < 0)
		return failure(err);
	return step->run(step, result, err);
}

/* In a child, where the back end allows it. If that dies, @reply says so. */
static int run_step(struct step *step, void *result, size_t result_size, struct worker_reply *reply,
		    struct error *err)
{
	struct isolation isolation;

	if (!step->session->buffers.handle.backend->survives_fork)
		return step->run(step, result, err);
	if (isolate(run_in_child, step, result, result_size, &isolation, err) < 0)
		return failure(err);
	reply->child_died = !isolation.finished;
	reply->wait_status = isolation.wait_status;
	return 0;
}

static int run_build(const struct step *step, void *result, struct error *err)
{
	const struct device_handle *handle = &step->session->buffers.handle;

	(void)result;
	return plan_build(step->plan, handle->backend, handle->context, step->paths[0], err);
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

static int serve_build(struct session *session, const struct build_request *request,
		       struct worker_reply *reply, struct error *err)
{
	autoplan plan = { 0 };
	struct step step = { session, run_build, .plan = &plan, .paths = &request->path };
	struct config config;
	char nothing;
	int status;

	if (session_set_shape(session, request->shape, err) < 0 ||
	    workload_read_config(session->workload, request->config, &config, err) < 0 ||
	    plan_init(&plan, session->workload, &config, session->buffers.for_reference, err) < 0)
		return failure(err);
	status = run_step(&step, &nothing, 0, reply, err);
	if (status == ERR_CANDIDATE && session->is_confined &&
	    strstr(err->message, "Permission denied"))
		return point_to_confinement(err);
	return status;
}

static int run_race(const struct step *step, void *result, struct error *err)
{
	return racing_run(&step->session->buffers, step->race, step->paths, result, err);
}

static int serve_race(struct session *session, const struct race_request *request,
		      struct worker_reply *reply, struct error *err)
{
	struct workload_buffers *buffers = &session->buffers;
	struct race race = {
		.kind = request->kind,
		.count = request->count,
		.wanted_seconds = request->wanted_seconds,
		.max_seconds = request->max_seconds,
		.compares_runs = request->compares_runs,
	};
	struct step step = { session, run_race, .race = &race, .paths = request->paths };

	if (session_set_shape(session, request->shape, err) < 0)
		return failure(err);
	for (size_t i = 0; i < race.count; i++)
		if (workload_read_config(session->workload, request->configs[i], &race.configs[i],
					 err) < 0)
			return failure(err);
	if (workload_buffers_fill(buffers, &race.configs[0], reference_inputs(buffers), err) < 0 ||
	    run_step(&step, &reply->race, sizeof(reply->race), reply, err) < 0)
		return failure(err);
	reply->outcome_count = reply->child_died ? 0 : race.count;
	return 0;
}

int request_serve(struct session *session, const struct worker_request *request,
		  struct worker_reply *reply, struct error *err)
{
	if (!session->buffers.handle.context && request->action != WORKER_DO_DESCRIBE &&
	    request->action != WORKER_DO_OPEN)
		return fail(err, ERR_FAILED, "the worker has no open device");
	switch (request->action) {
	case WORKER_DO_DESCRIBE:
		return serve_describe(&request->describe, reply, err);
	case WORKER_DO_OPEN:
		return session_open(session, &request->open, err);
	case WORKER_DO_COMPILER:
		return serve_compiler(session, reply);
	case WORKER_DO_DEPENDENCIES:
		return build_inputs_update(session, &request->dependencies, &reply->dependencies,
					   err);
	case WORKER_DO_BUILD:
		return serve_build(session, &request->build, reply, err);
	case WORKER_DO_RACE:
		return serve_race(session, &request->race, reply, err);
	}
	abort();
}
