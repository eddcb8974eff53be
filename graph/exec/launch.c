#include "graph/exec/launch.h"

#include <inttypes.h>

#include "base/clock.h"
#include "graph/exec/transfer.h"

#define GUARD_PATTERN 0xa5

static int call_on_host(struct instance *instance, const struct node *node, struct error *err)
{
	struct array results[MAX_OUTPUTS];
	autoarena arena = { 0 };

	if (instance->backend->finish(instance->context, err) < 0 ||
	    instance_evaluate(instance, node, &arena, results, err) < 0)
		return fail_in_node(err, node);
	for (size_t i = 0; i < MAX_OUTPUTS; i++)
		if (node->outputs[i] && array_bytes(&results[i]) > 0 &&
		    instance->backend->upload(instance->context, instance->memories[REGION_ARENA],
					      GUARD_BYTES + node->outputs[i]->address,
					      array_bytes(&results[i]), results[i].data, err) < 0)
			return fail_in_node(err, node);
	return instance->backend->finish(instance->context, err);
}

static int start_step(struct instance *instance, size_t index, struct error *err)
{
	const struct step *step = &instance->schedule->steps[index];
	const struct bound_step *bound = &instance->steps[index];
	const struct backend *backend = instance->backend;
	struct program *program;

	if (step->call_count == 0)
		return call_on_host(instance, step->node, err);
	program = instance->programs[step->binary];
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

static bool calls_host(const struct schedule *schedule)
{
	for (size_t i = 0; i < schedule->step_count; i++)
		if (schedule->steps[i].call_count == 0)
			return true;
	return false;
}

/* A back end that cannot record loses nothing: its list of launches is worked out already. */
int instance_record(struct instance *instance, struct error *err)
{
	const struct backend *backend = instance->backend;

	if (!backend->begin_recording || calls_host(instance->schedule))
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
	const struct backend *backend = instance->backend;
	double packing = 0, start = clock_now();
	struct program *program;

	instance->has_run = true;
	if (step->call_count == 0) {
		int status = call_on_host(instance, step->node, err);

		*seconds = clock_now() - start;
		return status;
	}
	program = instance->programs[step->binary];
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
	autotext ranges = { 0 };
	struct indexing bad;

	if (step->fault &&
	    instance->backend->download(instance->context, instance->memories[REGION_ARENA],
					GUARD_BYTES + step->fault->address, sizeof(fault), &fault,
					err) < 0)
		return failure(err);
	if (!fault)
		return 0;
	bad = node->op->indexing(node);
	for (size_t i = 0; i < bad.count; i++)
		text_printf(&ranges, "%s%" PRId64 " to %" PRId64, i > 0 ? ", " : "", -bad.sizes[i],
			    bad.sizes[i] - 1);
	error_set(err, ERR_INPUT, "'%s' has an index outside %s", node->inputs[bad.input]->name,
		  text_string(&ranges));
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
	const struct binding *end = guards && step->calls
					    ? step->bindings + step->calls->operand_count
					    : step->bindings;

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
