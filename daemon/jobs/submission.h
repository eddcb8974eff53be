/* A new job's way into the store and the scheduler. */
#pragma once

#include "daemon/jobs/kinds/kind.h"

/* Checks the request, and makes the job's first status. Free @submission even after an error. */
int submission_check(struct submission *submission, struct error *err);
/* Stores the job, gives it its id and schedules it. ERR_BUSY if the limits leave no room. */
int submission_queue(struct submission *submission, struct error *err);
void submission_free(struct submission *submission);
#define autosubmission CLEANUP(submission_free) struct submission
