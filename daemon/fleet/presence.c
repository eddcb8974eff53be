#include <math.h>

#include "base/clock.h"
#include "daemon/fleet/member.h"
#include "daemon/workers/confinement.h"
#include "daemon/workers/devices.h"

/* In a large fleet each host speaks less often, so that none hears more than this. */
#define BEACONS_PER_SECOND 10.0
#define MISSED_BEACONS 3
/* All answer a hello, so a large fleet that comes back together goes by what it remembers. */
#define MOST_HOSTS_TO_ASK_AGAIN 100

static double interval_of(struct fleet *fleet)
{
	return fmax(fleet_pulse(fleet), (double)roster_size(fleet->roster) / BEACONS_PER_SECOND);
}

static int announce(struct fleet *fleet, const char *to, double seconds, bool is_hello,
		    struct error *err)
{
	autojson *devices = json_array();
	autotext beacon = { 0 };

	for (size_t i = 0; i < fleet->offered_count; i++)
		if (json_push(devices, json_deep_copy(fleet->offered[i]->json), err) < 0)
			return failure(err);
	text_add_message(&beacon, fleet,
			 json_pack("{s:f, s:b, s:O}", "seconds", seconds, "hello", is_hello,
				   "devices", devices));
	return text_check(&beacon, err) < 0 ? failure(err)
					    : bus_announce(fleet->bus, to, &beacon, err);
}

/* A host that would fail every job must not empty the queues. True if the list has changed. */
static bool list_offered(struct fleet *fleet)
{
	const struct device *found[MAX_HOST_DEVICES];
	struct devices *devices = fleet->engine->devices;
	size_t count = 0, kept = 0;
	bool has_changed = false;
	struct error ignored;

	fleet->devices_version = devices_version(devices);
	if (confinement_check(fleet->engine->settings, &ignored) == 0)
		count = devices_list_offered(devices, found, ARRAY_SIZE(found));
	for (size_t i = 0; i < count; i++) {
		if (*found[i]->compiler) {
			has_changed |= fleet->offered[kept] != found[i];
			fleet->offered[kept++] = found[i];
		}
	}
	has_changed |= kept != fleet->offered_count;
	fleet->offered_count = kept;
	return has_changed;
}

static int announce_to_all(struct fleet *fleet, bool is_hello, struct error *err)
{
	double interval = interval_of(fleet);

	fleet->announce_at = clock_now() + interval;
	return announce(fleet, NULL, MISSED_BEACONS * interval, is_hello, err);
}

int presence_say_hello(struct fleet *fleet, struct error *err)
{
	list_offered(fleet);
	return announce_to_all(fleet, roster_size(fleet->roster) <= MOST_HOSTS_TO_ASK_AGAIN, err);
}

int presence_keep(struct fleet *fleet, struct error *err)
{
	bool has_changed = fleet->devices_version != devices_version(fleet->engine->devices) &&
			   list_offered(fleet);

	roster_drop_silent(fleet->roster);
	return has_changed || clock_now() >= fleet->announce_at ? announce_to_all(fleet, false, err)
								: 0;
}

int presence_hear(struct fleet *fleet, const struct delivery *delivery, struct error *err)
{
	CLEANUP(beacon_free) struct beacon beacon = { 0 };

	if (beacon_read(delivery->data, delivery->size, &beacon, err) < 0)
		return fleet_refuse(fleet, "an announcement", err);
	if (streq(beacon.member, fleet->member.string))
		return 0;
	if (beacon.is_hello &&
	    announce(fleet, beacon.member, MISSED_BEACONS * interval_of(fleet), false, err) < 0)
		return failure(err);
	return roster_note(fleet->roster, &beacon, err);
}

int presence_say_goodbye(struct fleet *fleet, struct error *err)
{
	return announce(fleet, NULL, 0, false, err);
}
