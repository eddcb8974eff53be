#include "tuner/reference_config.h"

#include "tuner/space.h"

#define MAX_LISTED 4
#define MAX_STEPS 100000 /* through a sparse space */

int reference_configs_next(struct reference_configs *configs, struct config *out, struct error *err)
{
	size_t steps = MAX_STEPS;
	struct space space;
	int found;

	if (task_knows_outputs(configs->workload->task) || configs->workload->task->is_external)
		return 0;
	if (!configs->is_past_default) {
		configs->is_past_default = true;
		if (workload_default(configs->workload, out, err) == 0)
			return 1;
	}
	space_init(&space, configs->workload, configs->cancel, err);
	if (configs->listed_count == MAX_LISTED ||
	    (configs->listed_count++ > 0 && !space_step(&space, &configs->last_listed)))
		return 0;
	found = space_seek_within(&space, &configs->last_listed, &steps);
	*out = configs->last_listed;
	return found;
}
