#include "measure/runner/session.h"

#include <stdio.h>

#include "base/cores.h"
#include "base/memory.h"
#include "measure/backends/table.h"
#include "measure/confine/calls.h"
#include "measure/confine/confine.h"
#include "task/load/load.h"
#include "task/toolchain/build_environment.h"
#include "task/toolchain/compiler.h"

static void name_reference_file(struct workload_buffers *buffers, const json_t *shape)
{
	autotext text = { 0 };
	struct digest digest;

	text_add_json(&text, shape, JSON_COMPACT);
	digest = digest_of(text_string(&text), text.length);
	snprintf(buffers->reference_path, sizeof(buffers->reference_path), "reference-%s",
		 buffers->is_nearby ? digest_hex(&digest).string : "own");
}

int session_set_shape(struct session *session, json_t *json, struct error *err)
{
	json_t *own = session->own_shape;
	struct workload_buffers *buffers = &session->buffers;
	struct workload *workload;
	struct shape shape;

	json = json ? json : own;
	if (session->workload && (json == session->shape || json_equal(json, session->shape)))
		return 0;
	shape_init(&shape, session->task);
	if (shape_read_json(&shape, json, err) < 0 ||
	    workload_new(&shape, session->device->target, &workload, err) < 0)
		return failure(err);
	workload_buffers_free(buffers);
	workload_free(session->workload);
	json_decref(session->shape);
	session->shape = json_incref(json);
	buffers->workload = session->workload = workload;
	buffers->is_nearby = json != own && !json_equal(json, own);
	name_reference_file(buffers, json);
	return 0;
}

static int open_workload(struct session *session, const struct open_request *request,
			 struct context_options *options, struct error *err)
{
	struct value slots[SLOT_COUNT];

	session->compiler = xstrdup(request->toolchain.compiler);
	session->own_shape = json_incref(request->shape);
	if (task_parse(request->task, &session->task, err) < 0 ||
	    device_from_json(request->device, &session->device, err) < 0 ||
	    session_set_shape(session, NULL, err) < 0)
		return failure(err);
	workload_bind(session->workload, NULL, slots);
	options->threads_vary = params_needed(session->task->threads) > 0;
	return options->threads_vary ? 0
				     : launch_threads(session->task, slots, &options->threads, err);
}

static size_t host_memory_bytes(void)
{
	return (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
}

/* The reference runs on the host, on inputs made there: the fill gives the same bits. */
static int set_up_buffers(struct session *session, const struct open_request *request,
			  struct error *err)
{
	struct workload_buffers *buffers = &session->buffers;
	bool for_reference = request->role == WORKER_REFERENCE;
	const struct backend *backend =
		for_reference ? backend_of_host() : backend_find(session->device->backend, err);
	size_t device_bytes = (size_t)json_get_integer(session->device->json, "memory_bytes");

	if (!backend)
		return failure(err);
	buffers->handle.backend = backend;
	buffers->handle.seed = request->seed;
	buffers->handle.free_bytes =
		device_bytes > 0 && !for_reference ? device_bytes : host_memory_bytes();
	buffers->for_reference = for_reference;
	buffers->cache = for_reference ? CACHE_WARM : request->cache;
	buffers->fills_its_cores = session->task->threads || !backend->is_host;
	buffers->uses_host_cores = session->device->uses_host_cores;
	return 0;
}

/* Only a worker that times on the host's cores runs on the reserved ones. */
static int choose_cores(const struct session *session, const struct open_request *request,
			struct context_options *options, struct error *err)
{
	cpu_set_t *reserved = &options->reserved_cores;
	/* A driver that runs on the host starts a thread for each of its cores. */
	bool may_need_all = options->threads_vary || !session->buffers.handle.backend->is_host;

	if (cores_parse(request->reserved_cores, reserved, err) < 0)
		return failure(err);
	if (request->role != WORKER_TIME || !session->device->uses_host_cores) {
		cores_leave(reserved);
		return 0;
	}
	return cores_enter(reserved, may_need_all ? SIZE_MAX : options->threads, err);
}

static int confine_session(struct session *session, const struct open_request *request,
			   struct error *err)
{
	struct device_handle *handle = &session->buffers.handle;
	const struct backend *backend = handle->backend;
	autofree char *compiler_path = compiler_find(request->trusted.compiler);
	autotext toolkits = { 0 };
	struct confinement confinement = {
		.rules = request->confinement,
		.compiler = compiler_path,
		.uses_driver = !backend->is_host,
		.uses_nvidia_driver =
			backend->uses_nvidia_driver && backend->uses_nvidia_driver(session->device),
	};

	/* Not only its own: PoCL may drive a GPU with parts of CUDA's toolkit. */
	if (confinement.uses_driver)
		text_add_backend_toolkits(&toolkits);
	confinement.toolkits = toolkits.data;
	if (confinement.rules.memory_bytes == 0)
		confinement.rules.memory_bytes = host_memory_bytes();
	session->is_confined = true;
	if (session->device->uses_host_cores || session->buffers.for_reference)
		handle->free_bytes = MIN(handle->free_bytes, confinement.rules.memory_bytes);
	if (confine(&confinement, err) < 0)
		return failure(err);
	/* Caches that tools keep at home go to the scratch directory. */
	if (setenv("HOME", session->buffers.scratch, 1) < 0 || setenv("CCACHE_DISABLE", "1", 1) < 0)
		return fail_errno(err, "cannot set the worker's environment");
	return backend->survives_fork ? 0 : confine_signals(0, err);
}

int session_open(struct session *session, const struct open_request *request, struct error *err)
{
	struct workload_buffers *buffers = &session->buffers;
	struct context_options options = { .heartbeat = buffers->heartbeat,
					   .for_timing = request->role == WORKER_TIME };

	if (session->compiler)
		return fail(err, ERR_FAILED, "a worker serves one workload");
	if (open_workload(session, request, &options, err) < 0 ||
	    set_up_buffers(session, request, err) < 0 ||
	    choose_cores(session, request, &options, err) < 0 ||
	    build_environment_apply(request->trusted.environment, err) < 0 ||
	    (request->is_confined && confine_session(session, request, err) < 0) ||
	    build_environment_apply(request->toolchain.environment, err) < 0)
		return failure(err);
	options.device = session->device;
	options.host_compiler = session->compiler;
	options.cold = buffers->cache != CACHE_WARM;
	return buffers->handle.backend->open(&options, &buffers->handle.context, err);
}

void session_free(struct session *session)
{
	workload_buffers_free(&session->buffers);
	if (session->buffers.handle.context)
		session->buffers.handle.backend->close(session->buffers.handle.context);
	workload_free(session->workload);
	device_free(session->device);
	task_free(session->task);
	json_decref(session->shape);
	json_decref(session->own_shape);
	free(session->compiler);
}
