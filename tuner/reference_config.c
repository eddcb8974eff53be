#include "tuner/reference_config.h"

#include "protocol/race.h"
#include "tuner/space.h"

#define MAX_LISTED 4
#define CLEAR_MAJORITY 5 /* to one */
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

int reference_config_check(const struct history *history, struct error *err)
{
	size_t agreeing = 0, dissenting = 1; /* the first to give an output is not marked */
	const char *example = NULL;

	for (size_t i = 0; i < history->count; i++) {
		const struct observation *item = &history->items[i];

		agreeing += observation_succeeded(item);
		if (item->cause && strstr(item->cause, SHARED_OUTPUT_REASON)) {
			example = item->cause;
			dissenting++;
		}
	}
	if (!example || dissenting < CLEAR_MAJORITY * MAX(agreeing, 1))
		return 0;
	return fail_input(
		err,
		"the default may be wrong: the task has no reference, so its output was "
		"taken to be right, but %zu configs agree on another and only %zu on that "
		"one (in theirs, %.*s); give the task a \"reference\" or a \"verify\", or "
		"another default",
		dissenting, agreeing, (int)strcspn(example, ";"), example);
}
