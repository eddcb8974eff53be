#include "daemon/jobs/task_budget.h"

#include <math.h>

#include "task/t1/t1.h"
#include "tuner/space_count.h"

#define COUNTING_SECONDS 5
/* Of more configs than this, a fraction is near enough when estimated. */
#define MOST_COUNTED 1e5
#define MOST_TRIALS 1e15
/* So that 0.07 of 100 is 7. */
#define ROUNDING 1e-9

static bool sets(const json_t *request, const char *field)
{
	const json_t *json = json_object_get(request, field);

	return json && !json_is_null(json);
}

int job_plan_take_task_budget(struct job_plan *spec, struct error *err)
{
	const struct cancel_token cancel = { .deadline = clock_now() + COUNTING_SECONDS };
	struct t1_budget budget;
	struct space space;
	double legal;
	int found;

	if (spec->is_bench || sets(spec->request, "trials") || sets(spec->request, "budget"))
		return 0;
	found = t1_read_budget(spec->workload->task->bundle, &budget, err);
	if (found <= 0)
		return found;
	if (isfinite(budget.fraction)) {
		space_init(&space, spec->workload, &cancel, err);
		if (space_count(&space, MOST_COUNTED, &legal) < 0)
			return failure(err);
		budget.count = fmin(budget.count, budget.fraction * legal);
	}
	spec->budget = isfinite(budget.seconds) ? budget.seconds : 0;
	spec->trials =
		budget.count < MOST_TRIALS ? (int64_t)fmax(ceil(budget.count - ROUNDING), 1) : 0;
	return 0;
}
