#include "graph/exec/machine.h"

#include "base/paths.h"

static int pick_device(struct machine *machine, json_t *devices, const char *name,
		       struct error *err)
{
	json_t *json;
	size_t i;

	json_array_foreach(devices, i, json) {
		if (device_from_json(json, &machine->device, err) < 0)
			return failure(err);
		if (device_matches(machine->device, name))
			return 0;
		device_free(STEAL(machine->device));
	}
	return fail_input(err, "there is no device '%s'; see `autotune devices`", name);
}

static int prepare_driver(struct machine *machine, struct error *err)
{
	if (!streq(machine->backend->name, "opencl"))
		return 0;
	if (kernel_cache_open(&machine->cache, err) < 0)
		return failure(err);
	return kernel_cache_host_pocl(&machine->cache, err);
}

int machine_find(struct machine *machine, const char *device, size_t threads, struct error *err)
{
	const char *backend = device_name_backend(device);
	autojson *devices = json_array();

	machine->compiler = env_value("AUTOTUNE_CC") ? env_value("AUTOTUNE_CC") : "cc";
	machine->threads = threads;
	if (!backend)
		return pick_device(machine, devices, device, err);
	machine->backend = backend_find(backend, err);
	if (machine->backend && prepare_driver(machine, err) == 0 &&
	    machine->backend->describe(machine->compiler, devices, err) == 0)
		return pick_device(machine, devices, device, err);
	err->kind = err->kind == ERR_NOT_FOUND ? ERR_INPUT : err->kind;
	return fail_at(err, "--device %s", device);
}

void machine_free(struct machine *machine)
{
	kernel_cache_close(&machine->cache);
	device_free(machine->device);
}

int machine_open(struct machine *machine, struct context **out, struct error *err)
{
	const struct opening opening = { .device = machine->device,
					 .pulse = &machine->pulse,
					 .host_compiler = machine->compiler,
					 .for_model = true };

	if (!machine->cache.dir && kernel_cache_open(&machine->cache, err) < 0)
		return failure(err);
	return machine->backend->open(&opening, out, err);
}
