/* What a service's last run in a fleet has left in its store. Builds without NATS need it too. */
#pragma once

#include "daemon/engine/engine.h"

/*
 * Ends the inbound jobs, which are the fleet's to hand out again. If the service is in no fleet
 * now, it also fails the outbound ones, and the store stops sharing.
 */
int leftovers_clear(struct engine *engine, struct error *err);
