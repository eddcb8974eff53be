#include "cli/command.h"
#include "task/autotvm.h"
#include "task/device.h"
#include "task/target/parse.h"

/* With its compiler and driver, so that whoever asks with it learns what is stale. */
static int describe_device(const struct device *device, struct target **out, struct error *err)
{
	autojson *json = target_to_json(device->target);

	json_object_set_new(json, "compiler", json_text(device->compiler));
	json_object_set_new(json, "driver", json_text(device->driver));
	return target_from_json(json, out, err);
}

/* This host's, or else the first in the fleet. */
static int target_of_device(struct invocation *invocation, const char *name, struct target **out,
			    struct error *err)
{
	autojson *reply = NULL;
	json_t *devices, *json;
	size_t i;

	if (invocation_call(invocation, "GET", "/v1/devices", NULL, &reply, err) < 0)
		return failure(err);
	devices = json_object_get(reply, "devices");
	json_array_foreach(json_object_get(json_object_get(reply, "fleet"), "hosts"), i, json)
		json_array_extend(devices, json_object_get(json, "devices"));
	json_array_foreach(devices, i, json) {
		CLEANUP(device_freep) struct device *device = NULL;

		if (device_from_json(json, &device, err) < 0)
			return failure(err);
		if (device_matches(device, name))
			return describe_device(device, out, err);
	}
	return fail_input(err, "there is no device %s; `autotune devices` lists those there are",
			  name);
}

static int run_target(struct invocation *invocation, struct error *err)
{
	const char *device = option_value(invocation, &device_option);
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
	json_object_set_new(json, "package", json_text_or_null(package ? package->name : NULL));
	text_add_json(&invocation->output, json, 0);
	text_add(&invocation->output, "\n");
	return 0;
}

const struct command target_command = {
	.name = "target",
	.synopsis = "[TARGET]",
	.summary = "Describe a device, or a target, as JSON for --target",
	.options = OPTIONS(&device_option),
	.max_words = 1,
	.run = run_target,
};
