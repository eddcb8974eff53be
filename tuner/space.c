#include "tuner/space.h"

#include "task/workload/launch.h"

#define STEPS_BETWEEN_CLOCKS 4096
#define DRAWS_PER_VALUE 16
#define MANY_PARAMS 32 /* that have a choice */

void space_init(struct space *space, const struct workload *workload,
		const struct cancel_token *cancel, struct error *err)
{
	*space = (struct space){ .workload = workload,
				 .cancel = cancel,
				 .param_count = workload->task->param_count,
				 .err = err };
	workload_bind(workload, NULL, space->slots);
}

bool has_many_params(const struct workload *workload)
{
	size_t count = 0;

	for (size_t i = 0; i < workload->task->param_count; i++)
		count += workload->values[i].count > 1;
	return count > MANY_PARAMS;
}

size_t config_distance(const struct workload *workload, const struct config *a,
		       const struct config *b)
{
	size_t count = 0;

	for (size_t i = 0; i < workload->task->param_count; i++)
		count += a->picks[i] != b->picks[i];
	return count;
}

double space_combinations(const struct space *space)
{
	double count = 1;

	for (size_t i = 0; i < space->param_count; i++)
		count *= (double)space_values(space, i);
	return count;
}

/* What only a whole config can break. Its values must be bound. */
static int fits_limits(struct space *space, const struct config *config)
{
	const struct workload *workload = space->workload;
	int status;

	if (space->listed && config_set_find(space->listed, config) < 0)
		return 0;
	status = launch_check_limits(workload->task, workload->target, space->slots, space->err);
	if (status == 0)
		status = filter_check(&space->filter, workload, config, space->err);
	return status == 0 ? 1 : status == ERR_NO_ANSWER ? 0 : status;
}

static void bind_param(struct space *space, const struct config *config, size_t param)
{
	space->slots[SLOT_PARAMS + param] =
		space->workload->values[param].items[config->picks[param]];
}

/* Binds the last of the first @depth parameters, and checks what that decides. */
static int holds_at(struct space *space, const struct config *config, size_t depth)
{
	const struct exprs *constraints = &space->workload->task->constraints;
	int status = 1;

	if (depth > 0)
		bind_param(space, config, depth - 1);
	for (size_t i = 0; i < constraints->count && status > 0; i++)
		if (params_needed(constraints->items[i]) == depth)
			status = constraint_holds(constraints->items[i], space->slots, space->err);
	return status <= 0 || depth < space->param_count ? status : fits_limits(space, config);
}

int space_contains(struct space *space, const struct config *config)
{
	const struct exprs *constraints = &space->workload->task->constraints;
	int status = 1;

	for (size_t i = 0; i < space->param_count; i++)
		bind_param(space, config, i);
	for (size_t i = 0; i < constraints->count && status > 0; i++)
		status = constraint_holds(constraints->items[i], space->slots, space->err);
	return status <= 0 ? status : fits_limits(space, config);
}

int space_draw(struct space *space, struct random *random, size_t tries, struct config *out)
{
	int status = 0;

	*out = (struct config){ 0 };
	for (size_t try = 1; try <= tries && status == 0; try++) {
		if (try % STEPS_BETWEEN_CLOCKS == 0 && cancel_check(space->cancel, space->err) < 0)
			return failure(space->err);
		if (space->listed && config_set_count(space->listed) > 0)
			*out = config_set_get(
				space->listed,
				random_below(random, config_set_count(space->listed)));
		else
			for (size_t i = 0; i < space->param_count; i++)
				out->picks[i] =
					(uint16_t)random_below(random, space_values(space, i));
		status = space_contains(space, out);
	}
	return status;
}

int space_probe(struct space *space, struct random *random, struct config *out)
{
	int status;

	*out = (struct config){ 0 };
	status = holds_at(space, out, 0);
	for (size_t i = 0; i < space->param_count && status > 0; i++) {
		size_t count = space_values(space, i);

		status = 0;
		for (size_t try = 0; try < MIN(2 * count - 1, DRAWS_PER_VALUE) && status == 0;
		     try++) {
			out->picks[i] = (uint16_t)random_below(random, count);
			status = holds_at(space, out, i + 1);
		}
	}
	return status;
}

/* Skips all configs that share the first @depth picks. Returns the depth that changed, or 0. */
static size_t skip(const struct space *space, struct config *config, size_t depth)
{
	for (size_t i = depth; i < space->param_count; i++)
		config->picks[i] = 0;
	for (; depth > 0 && ++config->picks[depth - 1] == space_values(space, depth - 1); depth--)
		config->picks[depth - 1] = 0;
	return depth;
}

int space_seek_within(struct space *space, struct config *config, size_t *steps)
{
	size_t depth = 0;

	for (size_t step = 1; depth <= space->param_count; step++) {
		int holds = holds_at(space, config, depth);

		if (holds < 0 || (step % STEPS_BETWEEN_CLOCKS == 0 &&
				  cancel_check(space->cancel, space->err) < 0))
			return failure(space->err);
		depth = holds ? depth + 1 : skip(space, config, depth);
		if (depth == 0 || (!holds && --*steps == 0))
			return 0;
	}
	return 1;
}

int space_seek(struct space *space, struct config *config)
{
	return space_seek_within(space, config, &(size_t){ SIZE_MAX });
}

bool space_step(const struct space *space, struct config *config)
{
	return skip(space, config, space->param_count) > 0;
}

int space_advance(struct space *space, struct config *config)
{
	return space_step(space, config) ? space_seek(space, config) : 0;
}

int space_example(struct space *space, struct config *out)
{
	struct random random = { 0 };
	int found = workload_default(space->workload, out, space->err);

	if (found == 0)
		return filter_default(&space->filter, space->workload, out, space->err);
	if (found != ERR_NO_ANSWER)
		return found;
	found = space_draw(space, &random, 100000, out);
	if (found == 0) {
		*out = (struct config){ 0 };
		found = space_seek(space, out);
	}
	if (found != 0)
		return MIN(found, 0);
	if (filter_is_set(&space->filter))
		return fail(space->err, ERR_NO_ANSWER, "no legal config fits the filter");
	*out = (struct config){ 0 };
	workload_check(space->workload, out, space->err);
	space->err->kind = ERR_INPUT;
	return fail_at(space->err,
		       "no config is legal for this shape and device; as for the first");
}
