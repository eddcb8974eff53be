/* From the store's journal into the fleet's log. */
#pragma once

#include "daemon/fleet/member.h"

/* Sends new entries, then inbound jobs' reports. They may wait for more unless @is_urgent. */
int log_writer_send(struct fleet *fleet, bool is_urgent, struct error *err);
/* Sends one report now, and nothing else. */
int log_writer_report(struct fleet *fleet, const struct job_report *report, struct error *err);
