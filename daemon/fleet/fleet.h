/*
 * A service as a member of a fleet; docs/fleet.md says how one works. One thread does all the
 * talking to the broker, and no request waits for it.
 *
 * A job's status has a "fleet" object if it is sent out, or is a guest from another member. Both
 * name their "errand" (store/replication/outbound_jobs.h), and a guest also the host that it is
 * "from".
 */
#pragma once

#include "base/json.h"
#include "daemon/engine/engine.h"
#include "daemon/fleet/selector.h"

/* Jobs that are sent out wait in it until they end, so that they count towards the limits. */
#define FLEET_LANE "fleet"

/* "" if it is a job of this host alone. */
static inline const char *job_errand(const json_t *status)
{
	return json_get_string(json_object_get(status, "fleet"), "errand");
}

static inline bool job_is_guest(const json_t *status)
{
	return json_object_get(json_object_get(status, "fleet"), "from");
}

static inline bool job_is_sent(const json_t *status)
{
	return json_is_object(json_object_get(status, "fleet")) && !job_is_guest(status);
}

/* Joins the fleet that the settings name, and sets engine->fleet. Before any job is adopted. */
int fleet_start(struct engine *engine, struct error *err);
/* After scheduler_stop(): sends what is left, and gives the guests back. These two take NULL. */
void fleet_leave(struct fleet *fleet);
void fleet_free(struct fleet *fleet);

/* Fails with the reason if the broker cannot be reached, and so no other member can. */
int fleet_check_link(struct fleet *fleet, struct error *err);
/* As roster_count() and roster_choose(), but there is no device while that check fails. */
size_t fleet_count(struct fleet *fleet, const struct selector *selector);
json_t *fleet_choose(struct fleet *fleet, const struct selector *selector);
/* ERR_TOO_LARGE if the broker would not carry a job with this request. */
int fleet_check_size(struct fleet *fleet, const json_t *request, struct error *err);

/* {"url", "name", "member", "connected", "problem", "position", "backlog", "unsent", "hosts"} */
int fleet_describe(struct fleet *fleet, json_t **out, struct error *err);
int fleet_add_metrics(struct fleet *fleet, struct text *page, struct error *err);
