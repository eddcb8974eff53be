/* What a job builds with: its caller's compiler and variables, and the files that they find. */
#pragma once

#include "daemon/jobs/tuning/plan.h"
#include "daemon/workers/config.h"
#include "daemon/workers/dependency_tracker.h"

/*
 * Gives the plan's device and task the compiler, driver and source hash that its trials belong
 * under. The caller's compiler runs only in a worker that is confined like any of the job's.
 */
int job_toolchain_settle(struct job_plan *plan, const struct worker_config *workers,
			 struct store *store, const struct cancel_token *cancel, struct error *err);
