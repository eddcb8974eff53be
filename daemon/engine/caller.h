/* The user behind a request or a job. */
#pragma once

#include "store/records/privacy.h"

struct caller {
	uint32_t uid;
	bool is_admin; /* root, or the daemon's own user */
};

/* As store/records/privacy.h names them. */
static inline uint32_t caller_as_viewer(const struct caller *caller)
{
	return caller->is_admin ? ADMIN_VIEWER : caller->uid;
}
