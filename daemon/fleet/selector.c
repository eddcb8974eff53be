#include "daemon/fleet/selector.h"

#include "daemon/jobs/tuning/device_choice.h"

struct digest_hex queue_of(const struct device *device, enum likeness likeness)
{
	const struct target *target = device->target;
	const char *const parts[] = {
		device->backend,
		likeness == SAME_TARGET ? "target" : "",
		likeness == SAME_MODEL && !streq(target->model, UNKNOWN_MODEL) ? target->model
									       : target->text,
		likeness == SAME_SETUP ? device->compiler : "",
		likeness == SAME_SETUP ? device->driver : "",
	};
	struct digest digests[ARRAY_SIZE(parts)], all;

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		digests[i] = digest_of(parts[i], strlen(parts[i]));
	all = digest_of(digests, sizeof(digests));
	return digest_hex(&all);
}

bool selector_fits(const struct selector *selector, const struct device *device)
{
	for (enum likeness likeness = 0; selector->queue && likeness < LIKENESS_COUNT; likeness++)
		if (streq(selector->queue, queue_of(device, likeness).string))
			return true;
	if (selector->queue)
		return false;
	return selector->target ? target_fits(selector->target, device->target)
				: device_matches(device, selector->device);
}

struct digest_hex selector_queue(const struct selector *selector, const struct device *device)
{
	const struct target *target = selector->target;
	bool is_choosy =
		target && streq(target->model, UNKNOWN_MODEL) && target->attribute_count > 0;

	return queue_of(device, is_choosy ? SAME_TARGET : SAME_MODEL);
}
