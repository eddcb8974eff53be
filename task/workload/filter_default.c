/*
 * Repairs a default that a filter rules out. A broken condition can only be repaired by a parameter
 * that it uses, so just those are varied: one, then two at a time, and so on.
 */
#include "base/clock.h"
#include "task/workload/filter.h"
#include "task/workload/launch.h"

#define MAX_CONFIGS 10000
/* Only a task with absurdly slow expressions gets this far. */
#define MAX_SECONDS 5

/* What keeps a config from being acceptable. With neither, it is a limit of the device. */
struct obstacle {
	const struct expr *condition;
	bool is_workspace;
};

struct repair {
	const struct filter *filter;
	const struct workload *workload;
	struct config config, best;
	uint16_t closed_at[TASK_MAX_PARAMS]; /* the changes that were left when it was varied, or 0
					      */
	size_t best_steps; /* along the lists of values, from the default; SIZE_MAX for no best */
	size_t configs_left;
	double deadline;
	struct error *err;
};

/* 1 if the config is legal and fits. Else 0, with the reason. */
static int is_acceptable(const struct repair *r, struct obstacle *out)
{
	const struct task *task = r->workload->task;
	struct value slots[SLOT_COUNT];
	struct config_properties properties;
	int status;

	workload_bind(r->workload, &r->config, slots);
	for (size_t i = 0; i < task->constraints.count; i++) {
		out->condition = task->constraints.items[i];
		status = constraint_holds(task->constraints.items[i], slots, r->err);
		if (status <= 0)
			return status;
	}
	out->condition = NULL;
	status = launch_check_limits(task, r->workload->target, slots, r->err);
	if (status < 0)
		return status == ERR_NO_ANSWER ? 0 : status;
	if (properties_evaluate(r->workload, slots, &properties, r->err) < 0)
		return failure(r->err);
	if (r->filter->reproducible && !properties.reproducible)
		out->condition = task->reproducible;
	else
		out->is_workspace = true;
	return filter_check_properties(r->filter, properties, r->err) == 0;
}

static bool is_to_blame(const struct task *task, struct obstacle obstacle, size_t param)
{
	if (obstacle.condition)
		return uses_param(obstacle.condition, param);
	return !obstacle.is_workspace || workspace_uses_param(task, param);
}

static int repair(struct repair *r, size_t changes, size_t steps);

/* The nearest values first, and of two the earlier. */
static int vary(struct repair *r, size_t param, size_t changes, size_t steps)
{
	size_t own = r->config.picks[param], count = r->workload->values[param].count;

	for (size_t turn = 2; turn < 2 * count && r->configs_left > 0; turn++) {
		size_t away = turn / 2, pick = turn % 2 ? own + away : own - away;

		if (pick >= count || steps + away >= r->best_steps)
			continue;
		r->config.picks[param] = (uint16_t)pick;
		if (repair(r, changes - 1, steps + away) < 0)
			return failure(r->err);
	}
	r->config.picks[param] = (uint16_t)own;
	return 0;
}

/* Makes at most @changes more, among the parameters that its callers have not varied. */
static int repair(struct repair *r, size_t changes, size_t steps)
{
	const struct task *task = r->workload->task;
	struct obstacle obstacle = { 0 };
	int acceptable = is_acceptable(r, &obstacle);

	r->configs_left = clock_now() < r->deadline ? r->configs_left - 1 : 0;
	if (acceptable > 0) {
		r->best = r->config;
		r->best_steps = steps;
	}
	if (acceptable != 0 || changes == 0)
		return MIN(acceptable, 0);
	for (size_t param = 0; param < task->param_count; param++) {
		if (r->closed_at[param] || !is_to_blame(task, obstacle, param))
			continue;
		r->closed_at[param] = (uint16_t)changes;
		if (vary(r, param, changes, steps) < 0)
			return failure(r->err);
	}
	for (size_t param = 0; param < task->param_count; param++)
		if (r->closed_at[param] == changes)
			r->closed_at[param] = 0;
	return 0;
}

int filter_default(const struct filter *filter, const struct workload *workload, struct config *out,
		   struct error *err)
{
	struct repair r = { filter, workload, .best_steps = SIZE_MAX, .configs_left = MAX_CONFIGS,
			    .err = err };
	int status;

	if (filter_check_task(filter, workload->task, err) < 0 ||
	    workload_default(workload, out, err) < 0)
		return failure(err);
	status = filter_check(filter, workload, out, err);
	if (status != ERR_NO_ANSWER)
		return status;
	r.config = *out;
	r.deadline = clock_now() + MAX_SECONDS;
	for (size_t changes = 1; changes <= workload->task->param_count && r.configs_left > 0;
	     changes++) {
		if (repair(&r, changes, 0) < 0)
			return failure(err);
		if (r.best_steps != SIZE_MAX) {
			*out = r.best;
			return 0;
		}
	}
	filter_check(filter, workload, out, err);
	return fail_at(err, "no config that fits was found; as for the default");
}
