/* Which device a job gets. */
#pragma once

#include "daemon/engine/engine.h"

/* Fills in the rest of @placement from what it asks for. Unless it @may_leave, it gets a home. */
int device_choose(struct engine *engine, struct placement *placement, bool may_leave,
		  struct error *err);
/* Whether a device with the target @own can run a job that asks for @wanted. */
bool target_fits(const struct target *wanted, const struct target *own);
