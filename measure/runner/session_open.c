/* The request that sets a worker up: its workload, its cores, its confinement and its device. */
#include <stdio.h>

#include "base/cores.h"
#include "measure/confine/confine.h"
#include "measure/runner/session.h"
#include "task/toolchain/build_environment.h"
#include "task/toolchain/compiler.h"

static int name_truth(struct workload_buffers *buffers, const json_t *shape, struct error *err)
{
	autotext text = { 0 };
	struct digest digest;

	strcpy(buffers->truth_path, "truth");
	if (!buffers->is_nearby)
		return 0;
	text_add_json(&text, shape, JSON_COMPACT);
	if (digest_of_text(&text, &digest, err) < 0)
		return failure(err);
	snprintf(buffers->truth_path, sizeof(buffers->truth_path), "truth-%s",
		 digest_hex(&digest).string);
	return 0;
}

int session_set_shape(struct session *session, json_t *json, struct error *err)
{
	json_t *own = json_object_get(session->opening, "shape");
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
	return name_truth(buffers, json, err);
}

static int open_workload(struct session *session, json_t *request, struct error *err)
{
	session->opening = json_incref(request);
	if (task_parse(json_object_get(request, "task"), &session->task, err) < 0 ||
	    device_from_json(json_object_get(request, "device"), &session->device, err) < 0)
		return failure(err);
	return session_set_shape(session, NULL, err);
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

static int take_seat(const json_t *request, const struct opening *opening, struct error *err)
{
	cpu_set_t reserved;

	if (cores_parse(json_get_string(request, "reserved_cores"), &reserved, err) < 0)
		return failure(err);
	if (!opening->for_timing || !opening->device->uses_host_cores) {
		cores_leave(&reserved);
		return 0;
	}
	/* A driver that runs on the host starts a thread for each of its cores. */
	return cores_enter(
		&reserved,
		streq(opening->device->backend, CPU_DEVICE) ? opening->threads : SIZE_MAX, err);
}

/* NVIDIA's OpenCL is a layer over the driver that CUDA uses. */
static bool uses_cuda(const struct device *device)
{
	return streq(device->backend, "cuda") ||
	       (!device->uses_host_cores &&
		(strstr(device->driver, "NVIDIA") || strstr(device->name, "NVIDIA")));
}

static int confine_session(struct session *session, const json_t *terms, const char *compiler,
			   struct error *err)
{
	struct station *station = &session->buffers.station;
	size_t memory_bytes = (size_t)json_get_integer(terms, "memory_bytes");
	autofree char *compiler_path = compiler_find(compiler);
	const struct confinement confinement = {
		.compiler = compiler_path,
		.readable = json_get_string(terms, "readable"),
		.writable = json_get_string(terms, "writable"),
		.hidden = json_object_get(terms, "hidden"),
		.memory_bytes = memory_bytes > 0 ? memory_bytes : host_memory_bytes(),
		.uses_driver = station->backend != &cpu_backend,
		.uses_cuda = station->backend != &cpu_backend && uses_cuda(session->device),
	};

	session->is_confined = true;
	if (session->device->uses_host_cores || session->buffers.for_reference)
		station->free_bytes = MIN(station->free_bytes, confinement.memory_bytes);
	if (confine(&confinement, err) < 0)
		return failure(err);
	/* Caches that tools keep at home go to the scratch directory. */
	if (setenv("HOME", session->buffers.scratch, 1) < 0 || setenv("CCACHE_DISABLE", "1", 1) < 0)
		return fail_memory(err);
	return station->backend->survives_fork ? 0 : confine_signals(0, err);
}

int session_open(struct session *session, json_t *request, json_t **reply, struct error *err)
{
	const char *role = json_get_string(request, "role");
	struct opening opening = { .host_compiler = json_get_string(request, "compiler"),
				   .for_timing = streq(role, "time") };
	struct workload_buffers *buffers = &session->buffers;
	const json_t *terms = json_object_get(request, "confinement");
	const json_t *trusted = json_object_get(request, "trusted");
	size_t device_bytes;

	if (session->opening)
		return fail(err, ERR_FAILED, "a worker serves one workload");
	if (open_workload(session, request, err) < 0 ||
	    count_threads(session->workload, &opening.threads, err) < 0 ||
	    cache_mode_parse(json_get_string(request, "cache"), &buffers->cache, err) < 0)
		return failure(err);
	buffers->for_reference = streq(role, "reference");
	buffers->station.seed = (uint64_t)json_get_integer(request, "seed");
	device_bytes = buffers->for_reference
			       ? 0
			       : (size_t)json_get_integer(session->device->json, "memory_bytes");
	buffers->station.free_bytes = device_bytes > 0 ? device_bytes : host_memory_bytes();
	/* The reference runs on the host, on inputs made there: the fill gives the same bits. */
	buffers->station.backend =
		buffers->for_reference ? &cpu_backend : backend_find(session->device->backend, err);
	if (buffers->for_reference)
		buffers->cache = CACHE_WARM;
	opening.device = session->device;
	opening.pulse = buffers->pulse;
	opening.cold = buffers->cache == CACHE_COLD;
	buffers->fills_its_cores = opening.threads > 0 || buffers->station.backend != &cpu_backend;
	buffers->uses_host_cores = session->device->uses_host_cores;
	if (!buffers->station.backend || take_seat(request, &opening, err) < 0 ||
	    build_environment_apply(json_object_get(trusted, "environment"), err) < 0 ||
	    (json_is_object(terms) &&
	     confine_session(session, terms, json_get_string(trusted, "compiler"), err) < 0) ||
	    build_environment_apply(json_object_get(request, "environment"), err) < 0 ||
	    buffers->station.backend->open(&opening, &buffers->station.context, err) < 0)
		return failure(err);
	return json_give(reply, json_object(), err);
}
