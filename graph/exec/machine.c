#include "graph/exec/machine.h"

#include "core/file.h"
#include "core/log.h"
#include "core/paths.h"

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

static char *usual_cache(void)
{
	const char *own = env_value("AUTOTUNE_KERNEL_CACHE"), *caches = env_value("XDG_CACHE_HOME");

	if (own)
		return strdup(own);
	if (caches)
		return format_string("%s/autotuned/kernels", caches);
	return env_value("HOME") ? format_string("%s/.cache/autotuned/kernels", env_value("HOME"))
				 : NULL;
}

static int find_cache(struct machine *machine, struct error *err)
{
	autofree char *usual = usual_cache();

	if (usual && directory_create(usual, err) == 0 && access(usual, W_OK) == 0) {
		machine->cache = realpath(usual, NULL);
		return machine->cache ? 0 : fail_errno(err, "cannot find %s", usual);
	}
	log_warning(
		"kernels will not be kept, since %s cannot be written; set AUTOTUNE_KERNEL_CACHE",
		usual ? usual : "the home directory");
	machine->cache = format_string("%s/autotune-run.XXXXXX", path_of_temporaries());
	machine->cache_is_temporary = machine->cache && mkdtemp(machine->cache);
	return machine->cache_is_temporary
		       ? 0
		       : fail_errno(err, "cannot create a directory for kernels");
}

/* PoCL reads its setting as it is loaded, and has a cache of its own beside ours. */
static int prepare_driver(struct machine *machine, struct error *err)
{
	autofree char *dir = NULL;

	if (machine->backend->is_host)
		return 0;
	if (find_cache(machine, err) < 0)
		return failure(err);
	dir = format_string("%s/pocl", machine->cache);
	if (!dir || setenv("POCL_CACHE_DIR", dir, !env_value("POCL_CACHE_DIR")) < 0)
		return fail_memory(err);
	return 0;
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
	if (machine->cache_is_temporary)
		directory_remove(machine->cache);
	free(machine->cache);
	device_free(machine->device);
}

int machine_open(struct machine *machine, struct context **out, struct error *err)
{
	const struct opening opening = { .device = machine->device,
					 .pulse = &machine->pulse,
					 .host_compiler = machine->compiler,
					 .for_model = true };

	if (!machine->cache && find_cache(machine, err) < 0)
		return failure(err);
	return machine->backend->open(&opening, out, err);
}
