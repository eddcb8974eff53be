#include "task/device.h"

#include "base/memory.h"
#include "task/target/parse.h"

int device_from_json(json_t *json, struct device **out, struct error *err)
{
	CLEANUP(device_freep) struct device *device = xmalloc(sizeof(*device));

	*device = (struct device){
		.json = json_incref(json),
		.id = json_get_string(json, "id"),
		.alias = json_get_string(json, "alias"),
		.backend = json_get_string(json, "backend"),
		.name = json_get_string(json, "name"),
		.compiler = json_get_string(json, "compiler"),
		.driver = json_get_string(json, "driver"),
		.flush = json_get_string(json, "flush"),
		.uses_host_cores = json_get_bool(json, "uses_host_cores"),
	};
	device->kind = backend_kind_find(device->backend);
	if (!device->kind)
		device->kind = EXTERNAL_KIND;
	if (target_parse(json_get_string(json, "target"), &device->target, err) < 0)
		return fail_at(err, "device %s", device->id);
	*out = STEAL(device);
	return 0;
}

void device_free(struct device *device)
{
	if (!device)
		return;
	target_free(device->target);
	json_decref(device->json);
	free(device);
}

bool device_matches(const struct device *device, const char *name)
{
	return streq(name, device->id) || streq(name, device->alias) ||
	       streq(name, device->backend);
}

const char *device_name_backend(const char *name)
{
	const struct backend_kind *kind = backend_kind_of_device(name);

	return kind ? kind->name : NULL;
}
