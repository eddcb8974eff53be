/* Takes jobs from the fleet's queues for the devices that are idle, and starts them. */
#pragma once

#include "daemon/fleet/member.h"

int intake_receive(struct fleet *fleet, const struct delivery *delivery, struct error *err);
/* True if one cannot start until more of the log is read. */
bool intake_awaits_log(const struct fleet *fleet);
/* Keeps the jobs that were taken from going to others, starts those that can, and asks for more. */
int intake_tend(struct fleet *fleet, struct error *err);
