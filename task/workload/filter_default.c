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
#define ALL_PARAMS (USES_SHAPE - 1)

struct repair {
	const struct filter *filter;
	const struct workload *workload;
	struct config config, best;
	size_t best_steps; /* along the lists of values, from the default; SIZE_MAX for no best */
	size_t configs_left;
	double deadline;
	struct error *err;
};

/* 1 if the config is legal and fits. Else 0, with the parameters that are to blame. */
static int is_acceptable(const struct repair *r, uint64_t *blamed)
{
	const struct task *task = r->workload->task;
	struct value slots[SLOT_COUNT];
	struct config_properties properties;
	int status;

	workload_bind(r->workload, &r->config, slots);
	for (size_t i = 0; i < task->constraints.count; i++) {
		*blamed = task->constraints.items[i]->uses;
		status = constraint_holds(task->constraints.items[i], slots, r->err);
		if (status <= 0)
			return status;
	}
	*blamed = ALL_PARAMS;
	status = launch_check_limits(task, r->workload->target, slots, r->err);
	if (status < 0)
		return status == ERR_NO_ANSWER ? 0 : status;
	if (properties_evaluate(r->workload, slots, &properties, r->err) < 0)
		return failure(r->err);
	*blamed = r->filter->reproducible && !properties.reproducible ? task->reproducible->uses
								      : workspace_uses(task);
	return filter_check_properties(r->filter, properties, r->err) == 0;
}

static int repair(struct repair *r, uint64_t open, size_t changes, size_t steps);

/* The nearest values first, and of two the earlier. */
static int vary(struct repair *r, size_t param, uint64_t open, size_t changes, size_t steps)
{
	size_t own = r->config.picks[param], count = r->workload->values[param].count;

	for (size_t turn = 2; turn < 2 * count && r->configs_left > 0; turn++) {
		size_t away = turn / 2, pick = turn % 2 ? own + away : own - away;

		if (pick >= count || steps + away >= r->best_steps)
			continue;
		r->config.picks[param] = (uint16_t)pick;
		if (repair(r, open, changes - 1, steps + away) < 0)
			return failure(r->err);
	}
	r->config.picks[param] = (uint16_t)own;
	return 0;
}

/* Makes at most @changes more, among the @open parameters. */
static int repair(struct repair *r, uint64_t open, size_t changes, size_t steps)
{
	uint64_t blamed = 0;
	int acceptable = is_acceptable(r, &blamed);

	r->configs_left = clock_now() < r->deadline ? r->configs_left - 1 : 0;
	if (acceptable > 0) {
		r->best = r->config;
		r->best_steps = steps;
	}
	if (acceptable != 0 || changes == 0)
		return MIN(acceptable, 0);
	for (size_t param = 0; param < r->workload->task->param_count; param++) {
		if (!((blamed & open) >> param & 1))
			continue;
		open &= ~((uint64_t)1 << param);
		if (vary(r, param, open, changes, steps) < 0)
			return failure(r->err);
	}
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
		if (repair(&r, ALL_PARAMS, changes, 0) < 0)
			return failure(err);
		if (r.best_steps != SIZE_MAX) {
			*out = r.best;
			return 0;
		}
	}
	filter_check(filter, workload, out, err);
	return fail_at(err, "no config that fits was found; as for the default");
}
