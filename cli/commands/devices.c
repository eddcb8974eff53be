#include <inttypes.h>

#include "cli/command.h"
#include "task/device.h"

static void print_field(struct invocation *invocation, const json_t *object, const char *name)
{
	if (*json_get_string(object, name))
		invocation_print(invocation, "  %-9s %s", name, json_get_string(object, name));
}

static int print_limits(struct invocation *invocation, json_t *json, struct error *err)
{
	CLEANUP(device_freep) struct device *device = NULL;
	const int64_t *facts;

	if (device_from_json(json, &device, err) < 0)
		return failure(err);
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
	static const char *const fields[] = { "id", "target", "compiler", "driver" };
	json_t *json;
	size_t i;

	json_array_foreach(json_object_get(host, "devices"), i, json) {
		invocation_print(
			invocation, "%-11s %s%s", json_get_string(json, "alias"),
			json_get_string(json, "name"),
			json_is_false(json_object_get(json, "offered")) ? " (takes no jobs)" : "");
		for (size_t j = 0; j < ARRAY_SIZE(fields); j++)
			print_field(invocation, json, fields[j]);
		if (print_limits(invocation, json, err) < 0)
			return failure(err);
	}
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
