/* From the fleet's log into the store. */
#pragma once

#include "daemon/fleet/member.h"

/* On a new connection: finds this member's position in the log, and follows it from there. */
int log_reader_open(struct fleet *fleet, struct error *err);
/* Applies a list of the log's messages, in one commit. */
int log_reader_apply(struct fleet *fleet, const struct delivery *first, struct error *err);
/* After the log has lost messages, takes on the entries that no other member has sent again. */
int log_reader_refill(struct fleet *fleet, struct error *err);
