#include "daemon/fleet/presence.h"

#include <math.h>

#include "base/clock.h"
#include "daemon/workers/confinement.h"
#include "daemon/workers/devices.h"

/* In a large fleet each host speaks less often, so that none hears more than this. */
#define ANNOUNCEMENTS_PER_SECOND 10.0
#define MISSED_ANNOUNCEMENTS 3
/* All answer a hello, so a large fleet that comes back together goes by what it remembers. */
#define MOST_HOSTS_TO_ASK_AGAIN 100

static double interval_of(struct fleet *fleet)
{
	return fmax(heartbeat_seconds(fleet),
		    (double)roster_size(fleet->roster) / ANNOUNCEMENTS_PER_SECOND);
}

static int announce(struct fleet *fleet, const char *to, double seconds, bool is_hello,
		    struct error *err)
{
	autojson *devices = json_array();
	autotext announcement = { 0 };

	for (size_t i = 0; i < fleet->offered_count; i++)
		json_array_append_new(devices, json_deep_copy(fleet->offered[i]->json));
	text_add_message(&announcement, fleet,
			 json_pack("{s:f, s:b, s:O}", "seconds", seconds, "hello", is_hello,
				   "devices", devices));
	return bus_announce(fleet->bus, to, &announcement, err);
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
	return announce(fleet, NULL, MISSED_ANNOUNCEMENTS * interval, is_hello, err);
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
	CLEANUP(announcement_free) struct announcement announcement = { 0 };

	if (announcement_read(delivery->data, delivery->size, &announcement, err) < 0)
		return fleet_refuse(fleet, "an announcement", err);
	if (streq(announcement.member, fleet->member.string))
		return 0;
	if (announcement.is_hello &&
	    announce(fleet, announcement.member, MISSED_ANNOUNCEMENTS * interval_of(fleet), false,
		     err) < 0)
		return failure(err);
	roster_note(fleet->roster, &announcement);
	return 0;
}

int presence_say_goodbye(struct fleet *fleet, struct error *err)
{
	return announce(fleet, NULL, 0, false, err);
}
