/* This host's announcements, and the others'. */
#pragma once

#include "daemon/fleet/member.h"

int presence_say_hello(struct fleet *fleet, struct error *err);
/* Announces this host again when that is due, and forgets hosts that have fallen silent. */
int presence_keep(struct fleet *fleet, struct error *err);
int presence_hear(struct fleet *fleet, const struct delivery *delivery, struct error *err);
int presence_say_goodbye(struct fleet *fleet, struct error *err);
