/* Who may do what, by the credentials of the socket's other end. Anyone may query. */
#pragma once

#include <sys/types.h>

#include "daemon/engine/caller.h"

#define TUNING_GROUP "autotune"

int access_identify(int socket, struct caller *out, struct error *err);
/* A job runs its sender's code on the daemon's host, so only admins and one group may send one. */
int access_check_may_tune(int socket, const struct caller *caller, struct error *err);
/* False if this host has no TUNING_GROUP. */
bool access_find_group(gid_t *out);
