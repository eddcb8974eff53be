/* The jobs that this host has sent out, and the reports on those of every member. */
#pragma once

#include "daemon/fleet/member.h"

/* Takes a report from @message into the job's note, and if it was sent from here, its status. */
int outbound_apply_report(struct txn *txn, const struct log_message *message,
			  const struct job_report *report);
/* Offers new jobs to the fleet, and ends or takes back those that cannot go on there. */
int outbound_tend(struct fleet *fleet, struct error *err);
void outbound_reconnect(struct fleet *fleet);
