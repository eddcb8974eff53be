#include "measure/rig.h"

/* Both halves of each are alike, so that a 4-bit element has one poison wherever it lies. */
const uint8_t poison_bytes[POISON_COUNT] = { 0xff, 0xaa };

static int load_fixed_data(struct buffer *buffer, const struct argument *argument,
			   const struct value *slots, struct error *err)
{
	struct station *station = buffer->station;
	autofree void *bytes = calloc(buffer->bytes, 1);

	if (!bytes)
		return fail_memory(err);
	if (argument_fixed_data(argument, &argument->spec->input, slots, bytes, err) < 0)
		return failure(err);
	return station->backend->upload(station->context, buffer->memory, GUARD_BYTES,
					buffer->bytes, bytes, err);
}

static int fill_argument(struct rig *rig, unsigned index, const struct value *slots,
			 struct error *err)
{
	const struct task_arg *spec = &rig->workload->task->args[index];
	struct buffer *input =
		spec->access == ACCESS_READ ? &rig->buffers[index] : &rig->originals[index];
	struct argument argument;

	if (spec->access == ACCESS_SCALAR || spec->access == ACCESS_SCRATCH)
		return 0;
	if (argument_evaluate(rig->workload, index, slots, &argument, err) < 0)
		return failure(err);
	if (argument.is_absent)
		return 0;
	if (buffer_init(&rig->buffers[index], &rig->station, &argument, argument.count, index,
			err) < 0)
		return failure(err);
	if (spec->access == ACCESS_WRITE)
		return 0;
	if (spec->access == ACCESS_READWRITE &&
	    buffer_init(input, &rig->station, &argument, argument.count, index, err) < 0)
		return failure(err);
	if ((fixed_data_is_given(&spec->input)
		     ? load_fixed_data(input, &argument, slots, err)
		     : buffer_randomise(input, argument.grid, index, err)) < 0)
		return failure(err);
	return buffer_seal(input, err);
}

int rig_fill(struct rig *rig, const struct config *config, struct error *err)
{
	struct value slots[SLOT_COUNT];

	rig->station.staging = malloc(STAGING_BYTES);
	if (!rig->station.staging)
		return fail_memory(err);
	workload_bind(rig->workload, config, slots);
	for (unsigned i = 0; i < rig->workload->task->arg_count; i++) {
		if (fill_argument(rig, i, slots, err) < 0) {
			/* These buffers are the same for every config, so none is to blame. */
			err->kind = err->kind == ERR_CANDIDATE ? ERR_FAILED : err->kind;
			rig_free(rig);
			return failure(err);
		}
	}
	rig->filled = true;
	return 0;
}

void rig_free(struct rig *rig)
{
	for (size_t i = 0; i < TASK_MAX_ARGS; i++) {
		buffer_free(&rig->buffers[i]);
		buffer_free(&rig->originals[i]);
	}
	free(STEAL(rig->station.staging));
	rig->filled = false;
}

int rig_reset(struct rig *rig, unsigned poison, struct error *err)
{
	const struct task *task = rig->workload->task;
	struct station *station = &rig->station;

	for (size_t i = 0; i < task->arg_count; i++) {
		struct buffer *buffer = &rig->buffers[i];

		if (task->args[i].access == ACCESS_WRITE &&
		    buffer_set(buffer, poison_bytes[poison], err) < 0)
			return failure(err);
		if (task->args[i].access == ACCESS_READWRITE &&
		    station->backend->copy(station->context, buffer->memory,
					   rig->originals[i].memory, GUARD_BYTES, buffer->bytes,
					   err) < 0)
			return failure(err);
	}
	return 0;
}
