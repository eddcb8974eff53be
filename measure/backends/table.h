/* The back ends of this build. Each is a folder here, and a row in table.c. */
#pragma once

#include "measure/device/backend.h"

/* NULL, with ERR_NOT_FOUND set, if this build lacks it. */
const struct backend *backend_find(const char *name, struct error *err);
/* The one that runs C on the host's own cores, as a task's reference needs. */
const struct backend *backend_of_host(void);
/* Adds the directories of the back ends' toolkits, each followed by a colon. */
void text_add_backend_toolkits(struct text *text);
