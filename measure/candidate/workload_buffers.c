#include "measure/candidate/workload_buffers.h"

#include "base/memory.h"

/* Both halves of each are alike, so that a 4-bit element has one poison wherever it lies. */
const uint8_t poison_bytes[POISON_COUNT] = { 0xff, 0xaa };

static int load_fixed_data(struct buffer *buffer, const struct argument *argument,
			   const struct value *slots, struct error *err)
{
	autofree void *bytes = calloc(buffer->bytes, 1);

	if (!bytes)
		return fail_memory(err);
	if (argument_fixed_data(argument, &argument->spec->input, slots, bytes, err) < 0)
		return failure(err);
	return buffer_upload(buffer, bytes, err);
}

static int draw_input(struct workload_buffers *buffers, unsigned index, struct error *err)
{
	/* Each set has streams of its own, beyond those of the prepared inputs' guards. */
	unsigned stream = index + 2 * TASK_MAX_ARGS * buffers->inputs;
	struct value_grid grid = buffers->grids[index], end;
	struct buffer *input = workload_buffers_input(buffers, index);
	bool is_low = buffers->outlier == OUTLIER_LOW;

	if (buffers->inputs == INPUTS_POSITIVE &&
	    workload_buffers_arg(buffers, index)->range.count == 0 && grid.first < 0) {
		grid.count += (uint64_t)grid.first;
		grid.first = 0;
	}
	if (buffers->outlier == OUTLIER_NONE || grid.count < 2)
		return buffer_randomise(input, grid, stream, err);
	end = grid;
	/* A low float is not quite the lowest, so that its square differs from the highest's. */
	end.first = (int64_t)((uint64_t)grid.first + (!is_low ? grid.count - 1
						      : input->type->class == DTYPE_FLOAT
							      ? grid.count / 16
							      : 0));
	end.count = 1;
	grid.first += (int64_t)(grid.count < 4 ? is_low : grid.count / 4);
	grid.count /= 2;
	if (buffer_randomise(input, grid, stream, err) < 0)
		return failure(err);
	return buffer_set_last(input, end, err);
}

int workload_buffers_redraw(struct workload_buffers *buffers, enum input_set inputs,
			    enum outlier outlier, struct error *err)
{
	buffers->inputs = inputs;
	buffers->outlier = outlier;
	for (unsigned i = 0; i < workload_buffers_arg_count(buffers); i++)
		if (workload_buffers_is_random(buffers, i) &&
		    (draw_input(buffers, i, err) < 0 ||
		     buffer_seal(workload_buffers_input(buffers, i), err) < 0))
			return failure(err);
	return 0;
}

bool workload_buffers_has_inputs(const struct workload_buffers *buffers, enum input_set inputs)
{
	for (size_t i = 0; i < workload_buffers_arg_count(buffers); i++)
		if (workload_buffers_is_random(buffers, i) &&
		    (inputs != INPUTS_POSITIVE ||
		     workload_buffers_arg(buffers, i)->range.count == 0))
			return true;
	return false;
}

static int fill_argument(struct workload_buffers *buffers, unsigned index,
			 const struct value *slots, struct error *err)
{
	const struct task_arg *spec = &buffers->workload->task->args[index];
	struct buffer *input =
		spec->access == ACCESS_READ ? &buffers->args[index] : &buffers->originals[index];
	struct argument argument;

	if (spec->access == ACCESS_SCALAR || spec->access == ACCESS_SCRATCH)
		return 0;
	if (argument_evaluate(buffers->workload, index, slots, &argument, err) < 0)
		return failure(err);
	if (argument.is_absent)
		return 0;
	if (buffer_init(&buffers->args[index], &buffers->handle, &argument, argument.count, index,
			err) < 0)
		return failure(err);
	if (spec->access == ACCESS_WRITE)
		return 0;
	if (spec->access == ACCESS_READWRITE &&
	    buffer_init(input, &buffers->handle, &argument, argument.count, index, err) < 0)
		return failure(err);
	buffers->grids[index] = argument.grid;
	if (workload_buffers_is_random(buffers, index))
		return 0;
	return load_fixed_data(input, &argument, slots, err) < 0 ? failure(err)
								 : buffer_seal(input, err);
}

int workload_buffers_fill(struct workload_buffers *buffers, const struct config *config,
			  enum input_set inputs, struct error *err)
{
	struct value slots[SLOT_COUNT];

	if (buffers->filled)
		return buffers->inputs == inputs && buffers->outlier == OUTLIER_NONE
			       ? 0
			       : workload_buffers_redraw(buffers, inputs, OUTLIER_NONE, err);
	buffers->handle.staging = xmalloc(STAGING_BYTES);
	workload_bind(buffers->workload, config, slots);
	for (unsigned i = 0; i < buffers->workload->task->arg_count; i++) {
		if (fill_argument(buffers, i, slots, err) < 0) {
			/* These buffers are the same for every config, so none is to blame. */
			err->kind = err->kind == ERR_CANDIDATE ? ERR_FAILED : err->kind;
			workload_buffers_free(buffers);
			return failure(err);
		}
	}
	buffers->filled = true;
	return workload_buffers_redraw(buffers, inputs, OUTLIER_NONE, err);
}

void workload_buffers_free(struct workload_buffers *buffers)
{
	for (size_t i = 0; i < TASK_MAX_ARGS; i++) {
		buffer_free(&buffers->args[i]);
		buffer_free(&buffers->originals[i]);
	}
	free(STEAL(buffers->handle.staging));
	buffers->filled = false;
}

int workload_buffers_return_to_scratch(const struct workload_buffers *buffers, struct error *err)
{
	if (buffers->scratch && chdir(buffers->scratch) < 0)
		return fail_errno(err, "cannot work in %s", buffers->scratch);
	return 0;
}

int workload_buffers_reset(struct workload_buffers *buffers, unsigned poison, struct error *err)
{
	const struct task *task = buffers->workload->task;
	struct device_handle *handle = &buffers->handle;

	for (size_t i = 0; i < task->arg_count; i++) {
		struct buffer *buffer = &buffers->args[i];

		if (task->args[i].access == ACCESS_WRITE &&
		    buffer_set(buffer, poison_bytes[poison], err) < 0)
			return failure(err);
		if (task->args[i].access == ACCESS_READWRITE &&
		    handle->backend->copy(handle->context, buffer->memory,
					  buffers->originals[i].memory, GUARD_BYTES, buffer->bytes,
					  err) < 0)
			return failure(err);
	}
	return 0;
}
