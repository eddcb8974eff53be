/*
 * What users may see of each other's jobs. A log can quote a task's sources, its data or a
 * command's output, so it is for the user whose code made it.
 */
#pragma once

#include "base/digest.h"
#include "base/json.h"
#include "protocol/trial.h"
#include "store/db/store.h"

/* A viewer is a user's id. This one stands for every admin, and sees everything. */
#define ADMIN_VIEWER 0

/* In the status of a job that names another user's kernel. That user gets its logs. */
#define TASK_OWNER_FIELD "task_owner"

/* Takes what @viewer may not see out of a job's status, and out of any "trials" in it. */
int privacy_filter_job(json_t *status, uint32_t viewer, struct error *err);
/* The same for the outcome of a trial that @job made. */
int privacy_filter_outcome(struct txn *txn, uint64_t job, struct outcome *outcome, uint32_t viewer);
/* And for one trial of @series. */
int privacy_filter_trial(struct txn *txn, const struct digest *series, json_t *trial,
			 uint32_t viewer);
