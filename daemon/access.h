/* Who may do what, by the credentials of the socket's other end. Anyone may query. */
#pragma once

#include "core/error.h"

struct caller {
	uint32_t uid;
	bool is_admin; /* root, or the daemon's own user */
};

/* A job runs its sender's code as the daemon, so only admins and the group "autotune" may send one.
 */
int access_identify_tuner(int socket, struct caller *out, struct error *err);
