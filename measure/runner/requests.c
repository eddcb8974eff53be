#include "measure/runner/requests.h"

#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/memory.h"
#include "base/process.h"
#include "measure/backends/table.h"
#include "measure/candidate/plan.h"
#include "measure/check/reference_output.h"
#include "measure/confine/calls.h"
#include "measure/runner/build_inputs.h"
#include "measure/runner/racing.h"
#include "protocol/channel.h"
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

/* A step in which the job's code runs: in the compiler, or as a kernel. */
struct step {
	const struct plan *plan;  /* for a build */
	const struct race *race;  /* or for a race */
	const char *const *paths; /* of the builds to make or to race */
};

/* What a forked child leaves in shared memory. */
struct child_result {
	bool finished; /* or else it died, or exited on its own */
	int status;
	struct error error;
	struct race_result race;
};

static int run_here(struct session *session, const struct step *step, struct race_result *out,
		    struct error *err)
{
	const struct device_handle *handle = &session->buffers.handle;

	if (step->race)
		return racing_run(&session->buffers, step->race, step->paths, out, err);
	return plan_build(step->plan, handle->backend, handle->context, step->paths[0], err);
}

/* For a kernel that calls exit(). The worker's exit handlers may need rights that are gone. */
static void skip_exit_handlers(int status, void *unused)
{
	(void)unused;
	fflush(NULL);
	_exit(status);
}

static _Noreturn void run_as_child(struct session *session, const struct step *step,
				   struct child_result *out)
{
	close(WORKER_CHANNEL_FD);
	on_exit(skip_exit_handlers, NULL);
	for (int number = 1; number < SIGSYS; number++)
		signal(number, SIG_DFL);
	out->status = session->is_confined ? confine_signals(getpid(), &out->error) : 0;
	if (out->status == 0)
		out->status = run_here(session, step, &out->race, &out->error);
	out->finished = true;
	_exit(0);
}

/* In a child if the back end allows it, so that what a kernel does to its process ends with it. */
static int run_step(struct session *session, const struct step *step, struct worker_reply *reply,
		    struct error *err)
{
	struct child_result *result;
	int status;
	pid_t child;

	if (!session->buffers.handle.backend->survives_fork)
		return run_here(session, step, &reply->race, err);
	result = mmap(NULL, sizeof(*result), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	if (result == MAP_FAILED)
		return fail_errno(err, "cannot share memory with a child");
	child = fork();
	if (child == 0)
		run_as_child(session, step, result);
	if (child < 0) {
		status = fail_errno(err, "cannot fork");
	} else {
		reply->wait_status = process_wait(child);
		reply->child_died = !result->finished;
		reply->race = result->race;
		*err = result->error;
		status = result->status < 0 ? failure(err) : 0;
	}
	munmap(result, sizeof(*result));
	return status;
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
	const struct step step = { .plan = &plan, .paths = &request->path };
	struct config config;
	int status;

	if (session_set_shape(session, request->shape, err) < 0 ||
	    workload_read_config(session->workload, request->config, &config, err) < 0 ||
	    plan_init(&plan, session->workload, &config, session->buffers.for_reference, err) < 0)
		return failure(err);
	status = run_step(session, &step, reply, err);
	if (status == ERR_CANDIDATE && session->is_confined &&
	    strstr(err->message, "Permission denied"))
		return point_to_confinement(err);
	return status;
}

/* A kernel may keep pointers to its arguments, as an FFTW plan does. They then stay in place. */
static int run_race(struct session *session, const struct step *step, struct worker_reply *reply,
		    struct error *err)
{
	if (run_step(session, step, reply, err) < 0)
		return failure(err);
	if (!reply->child_died || !WIFEXITED(reply->wait_status) ||
	    WEXITSTATUS(reply->wait_status) != STALE_POINTER_STATUS)
		return 0;
	session->buffers.keeps_addresses = true;
	return run_step(session, step, reply, err);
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
	const struct step step = { .race = &race, .paths = request->paths };

	if (session_set_shape(session, request->shape, err) < 0)
		return failure(err);
	for (size_t i = 0; i < race.count; i++)
		if (workload_read_config(session->workload, request->configs[i], &race.configs[i],
					 err) < 0)
			return failure(err);
	if (workload_buffers_fill(buffers, &race.configs[0], reference_inputs(buffers), err) < 0 ||
	    run_race(session, &step, reply, err) < 0)
		return failure(err);
	reply->outcome_count = reply->child_died ? 0 : race.count;
	return 0;
}

int request_serve(struct session *session, const struct worker_request *request,
		  struct worker_reply *reply, struct error *err)
{
	autotext version = { 0 };

	if (!session->buffers.handle.context && request->action != WORKER_DO_DESCRIBE &&
	    request->action != WORKER_DO_OPEN)
		return fail(err, ERR_FAILED, "the worker has no open device");
	switch (request->action) {
	case WORKER_DO_DESCRIBE:
		return serve_describe(&request->describe, reply, err);
	case WORKER_DO_OPEN:
		return session_open(session, &request->open, err);
	case WORKER_DO_COMPILER:
		text_add_compiler_version(&version, request->compiler);
		reply->compiler_version = xstrdup(text_string(&version));
		return 0;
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
