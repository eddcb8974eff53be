/* The limits that a T1 task sets for its own jobs. */
#pragma once

#include "protocol/job.h"

/* Replaces the count of trials and the budget in @limits, if the workload's task sets either. */
int task_budget_apply(const struct workload *workload, struct job_limits *limits,
		      struct error *err);
