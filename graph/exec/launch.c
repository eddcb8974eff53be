#include "graph/exec/launch.h"

#include <inttypes.h>

#define GUARD_PATTERN 0xa5

static int start_step(struct instance *instance, size_t index, struct error *err)
{
	const struct step *step = &instance->schedule->steps[index];
	const struct bound_step *bound = &instance->steps[index];
	struct program *program = instance->programs[step->binary];
	const struct backend *backend = instance->backend;

	if ((step->packing && !step_packs_once(step) &&
	     backend->start(instance->context, program, &bound->packing, 1, err) < 0) ||
	    backend->start(instance->context, program, bound->calls, step->call_count, err) < 0)
		return fail_in_node(err, step->node);
	return 0;
}

static int start_steps(struct instance *instance, struct error *err)
{
	for (size_t i = 0; i < instance->schedule->step_count; i++)
		if (start_step(instance, i, err) < 0)
			return failure(err);
	return 0;
}

/* A back end that cannot record loses nothing: its list of launches is worked out already. */
int instance_record(struct instance *instance, struct error *err)
{
	const struct backend *backend = instance->backend;

	if (!backend->begin_recording)
		return 0;
	if (backend->begin_recording(instance->context, err) < 0 ||
	    start_steps(instance, err) < 0 || backend->end_recording(instance->context, err) < 0)
		return failure(err);
	instance->is_recorded = true;
	return 0;
}

int instance_run(struct instance *instance, struct error *err)
{
	instance->has_run = true;
	if ((instance->is_recorded ? instance->backend->replay(instance->context, err)
				   : start_steps(instance, err)) < 0)
		return failure(err);
	return instance->backend->finish(instance->context, err);
}

int instance_time_step(struct instance *instance, size_t index, double *seconds, struct error *err)
{
	const struct step *step = &instance->schedule->steps[index];
	const struct bound_step *bound = &instance->steps[index];
	struct program *program = instance->programs[step->binary];
	const struct backend *backend = instance->backend;
	double packing = 0;

	instance->has_run = true;
	if ((step->packing && !step_packs_once(step) &&
	     backend->run(instance->context, program, &bound->packing, 1, &packing, err) < 0) ||
	    backend->run(instance->context, program, bound->calls, step->call_count, seconds, err) <
		    0)
		return fail_in_node(err, step->node);
	*seconds += packing;
	return 0;
}

static int check_fault(struct instance *instance, const struct step *step, struct error *err)
{
	const struct node *node = step->node;
	int32_t fault = 0;
	struct indexing bad;

	if (step->fault &&
	    instance->backend->download(instance->context, instance->memories[REGION_ARENA],
					GUARD_BYTES + step->fault->address, sizeof(fault), &fault,
					err) < 0)
		return failure(err);
	if (!fault)
		return 0;
	bad = node->op->indexing(node);
	error_set(err, ERR_INPUT, "'%s' has an index outside %" PRId64 " to %" PRId64,
		  node->inputs[bad.input]->name, -bad.size, bad.size - 1);
	return fail_in_node(err, node);
}

int instance_check_faults(struct instance *instance, struct error *err)
{
	for (size_t i = 0; i < instance->schedule->step_count; i++)
		if (check_fault(instance, &instance->schedule->steps[i], err) < 0)
			return failure(err);
	return 0;
}

static size_t guard_of(const struct binding *binding)
{
	return GUARD_BYTES + binding->address + binding->bytes;
}

static int check_guard(struct instance *instance, const struct binding *binding, struct error *err)
{
	uint8_t guard[SLOT_GUARD_BYTES];

	if (instance->backend->download(instance->context, instance->memories[REGION_ARENA],
					guard_of(binding), sizeof(guard), guard, err) < 0)
		return failure(err);
	for (size_t i = 0; i < sizeof(guard); i++)
		if (guard[i] != GUARD_PATTERN)
			return fail(err, ERR_FAILED, "its kernel wrote past the end of a buffer");
	return 0;
}

int instance_run_step(struct instance *instance, size_t index, bool guards, struct error *err)
{
	const struct step *step = &instance->schedule->steps[index];
	const struct binding *end = step->bindings + (guards ? step->calls->operand_count : 0);

	for (const struct binding *binding = step->bindings; binding < end; binding++)
		if (binding->is_written &&
		    instance->backend->set(instance->context, instance->memories[REGION_ARENA],
					   guard_of(binding), SLOT_GUARD_BYTES, GUARD_PATTERN,
					   err) < 0)
			return failure(err);
	instance->has_run = true;
	if (start_step(instance, index, err) < 0)
		return failure(err);
	if (instance->backend->finish(instance->context, err) < 0)
		return fail_in_node(err, step->node);
	for (const struct binding *binding = step->bindings; binding < end; binding++)
		if (binding->is_written && check_guard(instance, binding, err) < 0)
			return fail_in_node(err, step->node);
	return check_fault(instance, step, err);
}
