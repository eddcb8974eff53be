#include "daemon/fleet/placement.h"

#include <sodium.h>

#include "daemon/fleet/fleet.h"
#include "daemon/fleet/message.h"
#include "daemon/workers/devices.h"

/* A device that is named may be one that takes no jobs, and then only says what is wanted. */
static const struct device *find_own(struct engine *engine, const struct selector *selector,
				     struct error *why_not)
{
	const struct device *offered[MAX_HOST_DEVICES], *device = NULL;
	const char *backend = selector->target ? target_backend(selector->target) : NULL;
	size_t count;

	if (!backend) {
		if (devices_find(engine->devices, selector->device, &device, why_not) == 0)
			error_set(why_not, ERR_INPUT, "the daemon is set not to run jobs on %s",
				  device->id);
		return device;
	}
	/* A private engine has not looked yet. */
	devices_find(engine->devices, backend, &device, why_not);
	error_set(why_not, ERR_INPUT,
		  "this host offers no device for the target '%s'; `autotune devices` lists those "
		  "there are",
		  selector->target->text);
	count = devices_list_offered(engine->devices, offered, ARRAY_SIZE(offered));
	for (size_t i = 0; i < count; i++)
		if (selector_fits(selector, offered[i]))
			return offered[i];
	return NULL;
}

static int refuse(struct fleet *fleet, const struct device *own, const struct error *why_not,
		  struct error *err)
{
	if (fleet_check_link(fleet, err) < 0)
		return fail_at(err, "%s, and without --wait the job cannot be queued",
			       why_not->message);
	return fail_input(err,
			  "no host of the fleet offers %s, and with --wait the job would wait for "
			  "one; %s",
			  own ? "a device of that model" : "such a device", why_not->message);
}

static json_t *route_of(const struct demand *demand, const char *queue, const struct device *home)
{
	const struct selector *selector = &demand->selector;
	struct digest errand;

	randombytes_buf(&errand, sizeof(errand));
	return json_pack("{s:s, s:s*, s:s, s:s*, s:b}", "errand", digest_hex(&errand).string,
			 "queue", *queue ? queue : NULL, selector->target ? "target" : "device",
			 selector->target ? selector->target->text : selector->device, "home",
			 home ? home->id : NULL, "wait", demand->waits);
}

int placement_choose(struct engine *engine, const struct demand *demand, struct placement *out,
		     struct error *err)
{
	struct error why_not;
	const struct device *own = find_own(engine, &demand->selector, &why_not);
	CLEANUP(device_freep) struct device *chosen = NULL;
	struct digest_hex queue = { "" };
	struct selector selector = demand->selector;
	autojson *json = NULL;

	out->home = own && devices_offers(engine->devices, own) ? own : NULL;
	if (out->home && !(demand->may_leave && (selector.target || demand->spreads)))
		return 0;
	if (!demand->may_leave)
		return fail(err, why_not.kind == ERR_NOT_FOUND ? ERR_INPUT : why_not.kind, "%s",
			    why_not.message);
	if (own) {
		queue = out->home && !selector.target ? queue_of(own, SAME_SETUP)
						      : selector_queue(&selector, own);
		selector.queue = queue.string;
	}
	json = fleet_choose(engine->fleet, &selector);
	if (!json && out->home)
		return 0;
	if (!json && !demand->waits)
		return refuse(engine->fleet, own, &why_not, err);
	if (json && !out->home) {
		if (device_from_json(json, &chosen, err) < 0)
			return failure(err);
		queue = selector_queue(&selector, chosen);
		out->target = STEAL(chosen->target);
	}
	return json_give(&out->route, route_of(demand, queue.string, out->home), err);
}

size_t placement_count_peers(struct engine *engine, const struct device *device)
{
	const struct digest_hex queue =
		queue_of(device, devices_offers(engine->devices, device) ? SAME_SETUP : SAME_MODEL);

	return engine->fleet
		       ? fleet_count(engine->fleet, &(struct selector){ .queue = queue.string })
		       : 0;
}
