#include "daemon/jobs/tuning/device_choice.h"

#include "daemon/workers/devices.h"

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
bool target_fits(const struct target *wanted, const struct target *own)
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

/* A device that is named may be one that takes no jobs, and then only says what is wanted. */
static const struct device *find_named(struct devices *devices, const char *name,
				       struct error *why_not)
{
	const struct device *device = NULL;

	if (devices_find(devices, name, &device, why_not) == 0)
		error_set(why_not, ERR_INPUT, "the daemon is set not to run jobs on %s",
			  device->id);
	return device;
}

static const struct device *find_for_target(struct devices *devices, const struct target *target,
					    struct error *why_not)
{
	const struct device *offered[MAX_HOST_DEVICES];
	size_t count;

	/* A private engine has not looked yet. */
	devices_find(devices, target_backend(target), offered, why_not);
	error_set(why_not, ERR_INPUT,
		  "this host offers no device for the target '%s'; `autotune devices` lists those "
		  "there are",
		  target->text);
	count = devices_list_offered(devices, offered, ARRAY_SIZE(offered));
	for (size_t i = 0; i < count; i++)
		if (target_fits(target, offered[i]->target))
			return offered[i];
	return NULL;
}

int device_choose(struct engine *engine, struct placement *placement, bool may_leave,
		  struct error *err)
{
	struct devices *devices = engine->devices;
	struct error why_not;

	placement->own = placement->target ? find_for_target(devices, placement->target, &why_not)
					   : find_named(devices, placement->device, &why_not);
	if (placement->own && devices_offers(devices, placement->own))
		placement->home = placement->own;
	if (may_leave)
		return engine->fleet_hooks->on_placement(engine->fleet, placement, &why_not, err);
	if (placement->home)
		return 0;
	return fail(err, why_not.kind == ERR_NOT_FOUND ? ERR_INPUT : why_not.kind, "%s",
		    why_not.message);
}
