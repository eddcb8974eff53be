/* Who may do what, by the credentials of the socket's other end. Anyone may query. */
#pragma once

#include <sys/types.h>

#include "store/records/privacy.h"

#define TUNING_GROUP "autotune"

struct caller {
	uint32_t uid;
	bool is_admin; /* root, or the daemon's own user */
};

/* As store/records/privacy.h names them. */
static inline uint32_t caller_as_viewer(const struct caller *caller)
{
	return caller->is_admin ? ADMIN_VIEWER : caller->uid;
}

int access_identify(int socket, struct caller *out, struct error *err);
/* A job runs its sender's code on the daemon's host, so only admins and one group may send one. */
int access_check_tuner(int socket, const struct caller *caller, struct error *err);
/* False if this host has no TUNING_GROUP. */
bool access_find_group(gid_t *out);
