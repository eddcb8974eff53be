#include <inttypes.h>

#include "cli/command.h"
#include "task/device.h"

static int print_device(struct invocation *invocation, json_t *json, struct error *err)
{
	static const char *const fields[] = { "id", "target", "compiler", "driver" };
	bool is_withheld = json_is_false(json_object_get(json, "offered"));
	CLEANUP(device_freep) struct device *device = NULL;
	const int64_t *facts;

	if (device_from_json(json, &device, err) < 0)
		return failure(err);
	invocation_print(invocation, "%-11s %s%s", device->alias, device->name,
			 is_withheld ? " (takes no jobs)" : "");
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (*json_get_string(json, fields[i]))
			invocation_print(invocation, "  %-9s %s", fields[i],
					 json_get_string(json, fields[i]));
	facts = device->target->facts;
	if (facts[FACT_MAX_THREADS] != NO_LIMIT)
		invocation_print(invocation,
				 "  %-9s %" PRId64 " threads and %" PRId64
				 " KiB of shared memory per block; %" PRId64 " MiB in all, %" PRId64
				 " MiB per buffer",
				 "limits", facts[FACT_MAX_THREADS],
				 facts[FACT_MAX_SHARED_BYTES] >> 10,
				 json_get_integer(json, "memory_bytes") >> 20,
				 json_get_integer(json, "max_buffer_bytes") >> 20);
	return 0;
}

static int print_devices(struct invocation *invocation, const json_t *host, struct error *err)
{
	json_t *json;
	size_t i;

	json_array_foreach(json_object_get(host, "devices"), i, json)
		if (print_device(invocation, json, err) < 0)
			return failure(err);
	return 0;
}

static int print_fleet(struct invocation *invocation, const json_t *fleet, struct error *err)
{
	const json_t *hosts = json_object_get(fleet, "hosts");
	json_t *host;
	size_t i;

	if (!json_get_bool(fleet, "connected")) {
		invocation_print(invocation, "\n%s", json_get_string(fleet, "problem"));
		return 0;
	}
	invocation_print(invocation, "\nIn the fleet at %s as %s, with %zu other host%s.",
			 json_get_string(fleet, "url"), json_get_string(fleet, "name"),
			 json_array_size(hosts), json_array_size(hosts) == 1 ? "" : "s");
	json_array_foreach(hosts, i, host) {
		invocation_print(invocation, "\nOn %s:%s", json_get_string(host, "name"),
				 json_array_size(json_object_get(host, "devices")) > 0
					 ? ""
					 : " no device takes jobs");
		if (print_devices(invocation, host, err) < 0)
			return failure(err);
	}
	return 0;
}

static int run_devices(struct invocation *invocation, struct error *err)
{
	autojson *reply = NULL;
	const char *backend;
	json_t *json;

	if (invocation_call(invocation, "GET", "/v1/devices", NULL, &reply, err) < 0)
		return failure(err);
	if (invocation_print_json(invocation, reply))
		return 0;
	if (print_devices(invocation, reply, err) < 0)
		return failure(err);
	json_object_foreach(json_object_get(reply, "unavailable"), backend, json)
		invocation_print(invocation, "%-11s none: %s", backend,
				 json_is_string(json) ? json_string_value(json) : "");
	json = json_object_get(reply, "fleet");
	return json ? print_fleet(invocation, json, err) : 0;
}

const struct command devices_command = {
	.name = "devices",
	.synopsis = "",
	.summary = "List the devices of this host, and of its fleet",
	.run = run_devices,
};
