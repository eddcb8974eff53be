#include "graph/exec/instance.h"

#include "base/memory.h"

/* Every float that it makes is NaN, so reading what was never written shows in the outputs. */
#define POISON 0xff

static int load_programs(struct instance *instance, struct error *err)
{
	struct binaries *binaries = &instance->schedule->binaries;

	instance->programs = xarena_alloc(&instance->arena, binaries->count, sizeof(void *));
	if (binaries_build(binaries, instance->schedule->runtime, instance->context, err) < 0)
		return failure(err);
	for (size_t i = 0; i < binaries->count; i++) {
		const struct binary *binary = &binaries->items[i];

		if (instance->backend->load(instance->context, binary->path, binary->build.calls,
					    binary->build.call_count, &instance->programs[i],
					    err) < 0)
			return fail_at(err, "the kernel of node '%s'", binary->user);
	}
	return 0;
}

static int allocate(struct instance *instance, enum memory_region region, size_t bytes,
		    struct error *err)
{
	if (instance->backend->allocate(instance->context, bytes + 2 * GUARD_BYTES,
					&instance->memories[region], err) < 0)
		return fail_at(err, "the model's %s",
			       region == REGION_ARENA ? "tensors" : "weights");
	return 0;
}

/* OpenCL allows no kernel two different views of the same bytes, so equal ones are shared. */
static int view_of(struct instance *instance, const struct binding *binding, struct memory **out,
		   struct error *err)
{
	const struct backend *backend = instance->backend;

	for (size_t i = 0; !backend->is_host && i < instance->view_count; i++) {
		const struct view *view = &instance->views[i];

		if (view->binding.region == binding->region &&
		    view->binding.address == binding->address &&
		    view->binding.bytes == binding->bytes) {
			*out = view->memory;
			return 0;
		}
	}
	array_grow(&instance->views, &instance->view_capacity, instance->view_count,
		   sizeof(struct view));
	if ((binding->region == REGION_FILE
		     ? backend->wrap(instance->context,
				     (const char *)binding->data + binding->skipped, binding->bytes,
				     out, err)
		     : backend->view(instance->memories[binding->region],
				     binding->address + binding->skipped,
				     binding->bytes + SLOT_GUARD_BYTES, out, err)) < 0)
		return failure(err);
	instance->views[instance->view_count++] = (struct view){ *binding, *out };
	return 0;
}

static int bind_calls(struct instance *instance, const struct call *calls, size_t count,
		      const struct binding *bindings, struct call *out, struct error *err)
{
	struct operand *operands =
		xarena_alloc(&instance->arena, calls->operand_count, sizeof(*operands));

	for (size_t i = 0; i < calls->operand_count; i++) {
		operands[i] = calls->operands[i];
		if (bindings[i].region != REGION_NONE &&
		    view_of(instance, &bindings[i], &operands[i].memory, err) < 0)
			return failure(err);
	}
	for (size_t i = 0; i < count; i++) {
		out[i] = calls[i];
		out[i].operands = operands;
	}
	return 0;
}

static int bind_step(struct instance *instance, const struct step *step, struct bound_step *bound,
		     struct error *err)
{
	if (step->call_count == 0)
		return 0;
	bound->calls = xarena_alloc(&instance->arena, step->call_count, sizeof(*bound->calls));
	if (bind_calls(instance, step->calls, step->call_count, step->bindings, bound->calls, err) <
		    0 ||
	    (step->packing && bind_calls(instance, step->packing, 1,
					 (struct binding[]){ step->unpacked, step->packed },
					 &bound->packing, err) < 0))
		return failure(err);
	if (!step->fault)
		return 0;
	return instance->backend->set(instance->context, instance->memories[REGION_ARENA],
				      GUARD_BYTES + step->fault->address, step->fault->bytes, 0,
				      err);
}

int instance_open(struct instance *instance, struct schedule *schedule, struct error *err)
{
	instance->schedule = schedule;
	instance->backend = schedule->runtime->backend;
	instance->steps =
		xarena_alloc(&instance->arena, schedule->step_count, sizeof(*instance->steps));
	if (runtime_open(schedule->runtime, &instance->context, err) < 0 ||
	    load_programs(instance, err) < 0 ||
	    allocate(instance, REGION_ARENA, schedule->arena_bytes, err) < 0 ||
	    allocate(instance, REGION_WEIGHTS, schedule->weight_bytes, err) < 0 ||
	    instance->backend->set(instance->context, instance->memories[REGION_ARENA], GUARD_BYTES,
				   schedule->arena_bytes, POISON, err) < 0)
		return failure(err);
	for (size_t i = 0; i < schedule->step_count; i++)
		if (bind_step(instance, &schedule->steps[i], &instance->steps[i], err) < 0)
			return fail_in_node(err, schedule->steps[i].node);
	return 0;
}

void instance_free(struct instance *instance)
{
	struct error ignored;

	if (instance->context)
		instance->backend->finish(instance->context, &ignored);
	for (size_t i = 0; instance->programs && i < instance->schedule->binaries.count; i++)
		if (instance->programs[i])
			instance->backend->unload(instance->programs[i]);
	for (size_t i = 0; i < instance->view_count; i++)
		instance->backend->release(instance->views[i].memory);
	for (size_t i = 0; i < ARRAY_SIZE(instance->memories); i++)
		if (instance->memories[i])
			instance->backend->release(instance->memories[i]);
	if (instance->context)
		instance->backend->close(instance->context);
	free(instance->views);
	arena_free(&instance->arena);
}
