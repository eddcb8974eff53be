/*
 * A service as a member of a fleet; docs/fleet.md says how one works. One thread does all the
 * talking to the broker, and no request waits for it.
 */
#pragma once

#include "daemon/engine/engine.h"

/* Joins the fleet that the settings name, and registers its hooks. Before any job is adopted. */
int fleet_start(struct engine *engine, struct error *err);
/* After scheduler_stop(): sends what is left, and gives inbound jobs back. These two take NULL. */
void fleet_leave(struct fleet *fleet);
void fleet_free(struct fleet *fleet);

/* Fails with the reason if the broker cannot be reached, and so no other member can. */
int fleet_check_link(struct fleet *fleet, struct error *err);
/* How many devices of other hosts could take a job for @device or @target. @fleet may be NULL. */
size_t fleet_count_peers(struct fleet *fleet, const struct device *device);
size_t fleet_count_for_target(struct fleet *fleet, const struct target *target);

/* {"url", "name", "member", "connected", "problem", "position", "backlog", "unsent", "hosts"} */
int fleet_describe(struct fleet *fleet, json_t **out, struct error *err);
int fleet_add_metrics(struct fleet *fleet, struct text *page, struct error *err);
