#include "daemon/fleet/selector.h"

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

static bool contradicts(const struct target *wanted, const struct target *own)
{
	for (size_t i = 0; i < wanted->attribute_count; i++) {
		const char *value = target_attribute(own, wanted->attributes[i].name);

		/* One architecture has many triples. */
		if (value && !streq(value, wanted->attributes[i].value) &&
		    !streq(wanted->attributes[i].name, "mtriple"))
			return true;
	}
	return wanted->architecture &&
	       !(own->architecture && streq(wanted->architecture, own->architecture));
}

/* By the first level that a lookup would try, so that the job's trials answer at that level. */
static bool target_fits(const struct target *wanted, const struct target *own)
{
	if (!streq(target_backend(wanted), target_backend(own)))
		return false;
	if (!streq(wanted->model, UNKNOWN_MODEL))
		return streq(wanted->model, own->model);
	if (contradicts(wanted, own))
		return false;
	if (wanted->device)
		return own->device && streq(wanted->device, own->device);
	return wanted->key_count == 0 || target_has_key(own, wanted->keys[0]);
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
