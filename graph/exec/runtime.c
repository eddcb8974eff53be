#include "graph/exec/runtime.h"

#include "measure/backends/table.h"

static int pick_device(struct runtime *runtime, json_t *devices, const char *name,
		       struct error *err)
{
	json_t *json;
	size_t i;

	json_array_foreach(devices, i, json) {
		if (device_from_json(json, &runtime->device, err) < 0)
			return failure(err);
		if (device_matches(runtime->device, name))
			return 0;
		device_free(STEAL(runtime->device));
	}
	return fail_input(err, "there is no device '%s'; see `autotune devices`", name);
}

int runtime_find(struct runtime *runtime, const char *device, size_t threads, struct error *err)
{
	const char *backend = device_name_backend(device);
	autojson *devices = json_array();

	runtime->compiler = env_value("AUTOTUNE_CC") ? env_value("AUTOTUNE_CC") : "cc";
	runtime->threads = threads;
	if (!backend)
		return pick_device(runtime, devices, device, err);
	runtime->backend = backend_find(backend, err);
	if (runtime->backend &&
	    (!runtime->backend->uses_pocl_cache ||
	     kernel_cache_open_for_pocl(&runtime->cache, err) == 0) &&
	    runtime->backend->describe(runtime->compiler, devices, err) == 0)
		return pick_device(runtime, devices, device, err);
	err->kind = err->kind == ERR_NOT_FOUND ? ERR_INPUT : err->kind;
	return fail_at(err, "--device %s", device);
}

void runtime_free(struct runtime *runtime)
{
	kernel_cache_close(&runtime->cache);
	device_free(runtime->device);
}

int runtime_open(struct runtime *runtime, struct context **out, struct error *err)
{
	const struct context_options options = { .device = runtime->device,
						 .host_compiler = runtime->compiler,
						 .for_model = true };

	if (!runtime->cache.dir && kernel_cache_open(&runtime->cache, err) < 0)
		return failure(err);
	return runtime->backend->open(&options, out, err);
}
