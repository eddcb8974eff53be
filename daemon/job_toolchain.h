/* What a job really builds with: its caller's compiler and variables, and the files that they find.
 */
#pragma once

#include "daemon/dependency_tracker.h"
#include "daemon/order.h"
#include "daemon/workshop.h"

/*
 * Gives the order's device and task the compiler, driver and source hash that its trials belong
 * under. The caller's compiler runs only in a worker that is confined like any of the job's.
 */
int job_toolchain_settle(struct order *order, const struct workshop *shop, struct store *store,
			 const struct patience *patience, struct error *err);
