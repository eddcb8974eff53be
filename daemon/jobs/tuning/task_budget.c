#include "daemon/jobs/tuning/task_budget.h"

#include <math.h>

#include "task/t1/budget.h"
#include "tuner/space_count.h"

#define COUNTING_SECONDS 5
/* Of more configs than this, a fraction is near enough when estimated. */
#define MOST_COUNTED 1e5
#define MOST_TRIALS 1e15
/* So that 0.07 of 100 is 7. */
#define ROUNDING 1e-9

int task_budget_apply(const struct workload *workload, struct job_limits *limits, struct error *err)
{
	const struct cancel_token cancel = { .deadline = clock_now() + COUNTING_SECONDS };
	struct t1_budget budget;
	struct space space;
	double legal;
	int found = t1_read_budget(workload->task->bundle, &budget, err);

	if (found <= 0)
		return found;
	if (isfinite(budget.fraction)) {
		space_init(&space, workload, &cancel, err);
		if (space_count(&space, MOST_COUNTED, &legal) < 0)
			return failure(err);
		budget.count = fmin(budget.count, budget.fraction * legal);
	}
	limits->budget = isfinite(budget.seconds) ? budget.seconds : 0;
	limits->trials =
		budget.count < MOST_TRIALS ? (int64_t)fmax(ceil(budget.count - ROUNDING), 1) : 0;
	return 0;
}
