/* The limits that a T1 task sets for its own jobs. */
#pragma once

#include "daemon/jobs/spec.h"

/* Gives @order its task's budget, unless the request has one. It needs the workload. */
int job_plan_take_task_budget(struct job_plan *spec, struct error *err);
