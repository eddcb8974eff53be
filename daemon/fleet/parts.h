/* Sends parts of a job on a range to other hosts with the same setup, as outbound jobs. */
#pragma once

#include "daemon/engine/fleet_hooks.h"

int fleet_send_part(struct fleet *fleet, const struct job *whole, json_t *request, uint64_t *id,
		    struct error *err);
int fleet_withdraw_part(struct fleet *fleet, uint64_t id, struct error *err);
