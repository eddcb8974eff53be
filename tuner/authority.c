#include "tuner/authority.h"

#include "tuner/space.h"

#define MAX_LISTED 4
#define MAX_STEPS 100000 /* through a sparse space */

int authorities_next(struct authorities *a, struct config *out, struct error *err)
{
	size_t steps = MAX_STEPS;
	struct space space;
	int found;

	if (task_knows_outputs(a->workload->task) || a->workload->task->is_external)
		return 0;
	if (!a->is_past_default) {
		a->is_past_default = true;
		if (workload_default(a->workload, out, err) == 0)
			return 1;
	}
	space_init(&space, a->workload, a->cancel, err);
	if (a->listed_count == MAX_LISTED ||
	    (a->listed_count++ > 0 && !space_step(&space, &a->last_listed)))
		return 0;
	found = space_seek_within(&space, &a->last_listed, &steps);
	*out = a->last_listed;
	return found;
}
