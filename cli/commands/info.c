/* The commands that only describe: misses, tasks, devices and target. */
#include <inttypes.h>

#include "cli/command.h"
#include "task/autotvm.h"
#include "task/device.h"

static int run_misses(struct invocation *invocation, struct error *err)
{
	autojson *reply = NULL;
	json_t *miss;
	size_t i;

	if (invocation_call(invocation, invocation->options[OPTION_CLEAR] ? "DELETE" : "GET",
			    "/v1/misses", NULL, &reply, err) < 0)
		return failure(err);
	if (invocation_print_json(invocation, reply))
		return 0;
	json_array_foreach(json_object_get(reply, "misses"), i, miss) {
		autotext options = { 0 };
		struct filter filter;

		if (filter_from_json(miss, &filter, err) < 0)
			return failure(err);
		text_add_filter(&options, &filter);
		if (i == 0)
			invocation_print(invocation, "%7s  %s", "ASKED", "WORKLOAD");
		invocation_print(invocation, "%7" PRId64 "  %s %s%s %s%son %s%s%s",
				 json_get_integer(miss, "count"), json_get_string(miss, "task"),
				 json_get_string(miss, "shape"), text_string(&options),
				 json_get_string(miss, "cache"),
				 *json_get_string(miss, "cache") ? " " : "",
				 json_get_string(miss, "device"), json_get_string(miss, "target"),
				 *json_get_string(miss, "tunable_on") ? ""
				 : json_get_bool(miss, "in_fleet")    ? " (in the fleet)"
								      : " (not on this host)");
	}
	return 0;
}

static int run_tasks(struct invocation *invocation, struct error *err)
{
	autojson *reply = NULL;
	json_t *task;
	size_t i;

	if (invocation_call(invocation, "GET", "/v1/tasks", NULL, &reply, err) < 0)
		return failure(err);
	if (invocation_print_json(invocation, reply))
		return 0;
	json_array_foreach(json_object_get(reply, "tasks"), i, task) {
		const char *description = json_get_string(task, "description");
		autotext shape = { 0 };

		text_add_pairs(&shape, json_object_get(task, "shape"));
		invocation_print(invocation, "%s (%s, %s)%s%s\n  %s", json_get_string(task, "name"),
				 json_get_string(task, "backend"),
				 json_get_bool(task, "built_in") ? "built in" : "stored",
				 *description ? ": " : "", description, text_string(&shape));
	}
	return 0;
}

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

/* With its compiler and driver, so that whoever asks with it learns what is stale. */
static int describe_device(const struct device *device, struct target **out, struct error *err)
{
	autojson *json = target_to_json(device->target);

	if (json_put(json, "compiler", json_string(device->compiler), err) < 0 ||
	    json_put(json, "driver", json_string(device->driver), err) < 0)
		return failure(err);
	return target_from_json(json, out, err);
}

/* 1 if @host has a device of that name. */
static int find_target(const json_t *host, const char *name, struct target **out, struct error *err)
{
	json_t *json;
	size_t i;

	json_array_foreach(json_object_get(host, "devices"), i, json) {
		CLEANUP(device_freep) struct device *device = NULL;

		if (device_from_json(json, &device, err) < 0)
			return failure(err);
		if (device_matches(device, name))
			return describe_device(device, out, err) < 0 ? failure(err) : 1;
	}
	return 0;
}

/* This host's, or else the first in the fleet. */
static int target_of_device(struct invocation *invocation, const char *name, struct target **out,
			    struct error *err)
{
	autojson *reply = NULL;
	json_t *hosts;
	int found;

	if (invocation_call(invocation, "GET", "/v1/devices", NULL, &reply, err) < 0)
		return failure(err);
	hosts = json_object_get(json_object_get(reply, "fleet"), "hosts");
	found = find_target(reply, name, out, err);
	for (size_t i = 0; found == 0 && i < json_array_size(hosts); i++)
		found = find_target(json_array_get(hosts, i), name, out, err);
	if (found != 0)
		return MIN(found, 0);
	return fail_input(err, "there is no device %s; `autotune devices` lists those there are",
			  name);
}

static int run_target(struct invocation *invocation, struct error *err)
{
	const char *device = invocation->options[OPTION_DEVICE];
	const struct tophub_package *package;
	autotarget *target = NULL;
	autojson *json = NULL;

	if (device && invocation->word_count > 0)
		return fail_input(err, "give a device or a target, not both");
	if ((invocation->word_count > 0 ? target_parse(invocation->words[0], &target, err)
					: target_of_device(invocation, device ? device : CPU_DEVICE,
							   &target, err)) < 0)
		return failure(err);
	json = target_to_json(target);
	package = tophub_select(target);
	if (json_put(json, "package", package ? json_string(package->name) : json_null(), err) < 0)
		return failure(err);
	text_add_json(&invocation->output, json, 0);
	text_add(&invocation->output, "\n");
	return 0;
}

const struct command misses_command = {
	"misses",   "", "List the queries that got less than an exact answer", TAKES(CLEAR), 0, 0,
	run_misses,
};

const struct command tasks_command = { "tasks",	 "", "List the built-in and stored tasks", 0, 0, 0,
				       run_tasks };

const struct command devices_command = {
	"devices", "", "List the devices of this host, and of its fleet", 0, 0, 0, run_devices
};

const struct command target_command = {
	"target",      "[TARGET]", "Describe a device, or a target, as JSON for --target",
	TAKES(DEVICE), 0,	   1,
	run_target,
};
