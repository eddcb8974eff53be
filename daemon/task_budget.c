#include "daemon/task_budget.h"

#include <math.h>

#include "core/t1.h"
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

int order_take_task_budget(struct order *order, struct error *err)
{
	const struct patience patience = { .deadline = clock_now() + COUNTING_SECONDS };
	struct t1_budget budget;
	struct space space;
	double legal;
	int found;

	if (order->is_bench || sets(order->request, "trials") || sets(order->request, "budget"))
		return 0;
	found = t1_read_budget(order->workload->task->bundle, &budget, err);
	if (found <= 0)
		return found;
	if (isfinite(budget.fraction)) {
		space_init(&space, order->workload, &patience, err);
		if (space_count(&space, MOST_COUNTED, &legal) < 0)
			return failure(err);
		budget.count = fmin(budget.count, budget.fraction * legal);
	}
	order->budget = isfinite(budget.seconds) ? budget.seconds : 0;
	order->trials =
		budget.count < MOST_TRIALS ? (int64_t)fmax(ceil(budget.count - ROUNDING), 1) : 0;
	return 0;
}
