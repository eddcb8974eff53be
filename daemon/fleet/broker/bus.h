/*
 * The connection to the fleet's broker, and announcements over it. streams.h has the log and the
 * queues. For one thread. After any error but ERR_TOO_LARGE, connect anew.
 */
#pragma once

#include "daemon/engine/job_changes.h"
#include "daemon/engine/settings.h"
#include "daemon/fleet/broker/streams.h"

/* Another thread announces to @changes when there is something to receive. */
int bus_new(const struct fleet_settings *settings, const char *member, struct job_changes *changes,
	    struct bus **out, struct error *err);
void bus_free(struct bus *bus);

/* Creates the streams if they are missing. */
int bus_connect(struct bus *bus, struct error *err);
void bus_disconnect(struct bus *bus);
/* Never waits. 1 with a delivery for free(), or 0. */
int bus_receive(struct bus *bus, struct delivery **out, struct error *err);

/* To one member, or with NULL, to all. */
int bus_announce(struct bus *bus, const char *member, const struct text *message,
		 struct error *err);

/* Until it releases it or its connection ends, this member says that it runs the job. */
int bus_hold(struct bus *bus, const char *job_id, struct error *err);
void bus_release(struct bus *bus, const char *job_id);
/* 1 if any member says so, or else 0. */
int bus_is_held(struct bus *bus, const char *job_id, struct error *err);
