/*
 * What users may see of each other's jobs. A log can quote a task's sources, its data or a
 * command's output, so it is for the user whose code made it.
 */
#pragma once

#include "protocol/job.h"
#include "store/db/store.h"

/* A viewer is a user's id. This one stands for every admin, and sees everything. */
#define ADMIN_VIEWER 0

/* What @viewer may see of a job's status. The job's trials lose their logs in place. */
json_t *privacy_job_to_json(const struct job *job, uint32_t viewer);
/* Takes what @viewer may not see out of the outcome of a trial that @job made. */
int privacy_filter_outcome(struct txn *txn, uint64_t job, struct outcome *outcome, uint32_t viewer);
