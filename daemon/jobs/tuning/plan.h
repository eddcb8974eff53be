/*
 * A job's spec, resolved on this host: its task, its device, and a value for all that the spec
 * leaves open. A plan is made when the job arrives, and again when its turn comes.
 */
#pragma once

#include "daemon/query/resolved_workload.h"
#include "protocol/job.h"
#include "task/workload/range_geometry.h"
#include "tuner/strategy.h"

struct job_plan {
	/* The caller sets these. */
	bool is_search;
	bool may_leave; /* for another host of the fleet */

	struct job_spec spec;
	struct resolved_workload resolved;
	bool is_own_task; /* it was asked for by name, and an admin stored it */
	struct placement placement;
	struct workload *workload;
	enum method method;
	const struct strategy *strategy;
	enum cache_mode cache;
	struct job_limits limits;
	struct config_set listed; /* if it has any, no others are tried */
};

/* @request must outlive the plan. Free the plan even after an error. */
int job_plan_make(struct engine *engine, json_t *request, struct job_plan *plan, struct error *err);
void job_plan_free(struct job_plan *plan);

static inline bool job_plan_has_range(const struct job_plan *plan)
{
	return plan->resolved.range.axis_count > 0;
}

struct ranged_shape job_plan_shapes(const struct job_plan *plan);

/*
 * Finds what can be known to be wrong without a compiler. Returns 1 if nothing is, or 0 if that
 * cannot be told before the job runs.
 */
int job_plan_check(const struct job_plan *plan, struct error *err);
/* The error for a job that would run the kernel of an external task. */
int job_plan_refuse_external(const struct job_plan *plan, struct error *err);
bool job_plan_allows(const struct job_plan *plan, const struct config *config);

/* Its spec with every choice made, so that it means the same after a restart. */
json_t *job_plan_to_request(const struct job_plan *plan);
/* Fills in what a job's status says of its plan, which must outlive @job. */
void job_plan_describe(const struct job_plan *plan, struct job *job);
