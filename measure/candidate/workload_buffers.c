#include "measure/candidate/workload_buffers.h"

#include "base/memory.h"
#include "measure/candidate/init.h"

/* Both halves of each are alike, so that a 4-bit element has one poison wherever it lies. */
const uint8_t poison_bytes[POISON_COUNT] = { 0xff, 0xaa };

static int load_fixed_data(const struct workload_buffers *buffers, size_t index,
			   const struct value *slots, struct buffer *buffer, struct error *err)
{
	autofree void *bytes = calloc(buffer->bytes, 1);
	struct argument argument;

	if (!bytes)
		return fail_memory(err);
	if (argument_evaluate(buffers->workload, index, slots, &argument, err) < 0 ||
	    argument_fixed_data(&argument, &argument.spec->input, slots, bytes, err) < 0 ||
	    buffer_upload(buffer, bytes, err) < 0)
		return failure(err);
	return buffer_seal(buffer, err);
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

static int run_init(struct workload_buffers *buffers, struct error *err)
{
	autofree char *path = format_string("%s.inputs-%d-%d", buffers->reference_path,
					    buffers->inputs, buffers->outlier);
	struct init init = { buffers->workload, &buffers->config, buffers->heartbeat, path,
			     .has_changed = buffers->is_from_init };
	struct value slots[SLOT_COUNT];

	workload_bind(buffers->workload, &buffers->config, slots);
	for (size_t i = 0; i < workload_buffers_arg_count(buffers); i++) {
		init.inputs[i] = workload_buffers_input(buffers, i);
		/* It must not find what it made of them last time. */
		if (buffers->is_from_init[i] && !workload_buffers_is_random(buffers, i) &&
		    load_fixed_data(buffers, i, slots, init.inputs[i], err) < 0)
			return failure(err);
	}
	return init_apply(&init, err);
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
	if (!buffers->workload->task->init_entry || run_init(buffers, err) == 0)
		return 0;
	/* The inputs are not what they claim to be. */
	buffers->is_corrupt = true;
	return failure(err);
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

static int allocate(struct workload_buffers *buffers, const struct argument *argument,
		    unsigned index, struct buffer *buffer, struct buffer *original,
		    struct error *err)
{
	if (buffer_init(buffer, &buffers->handle, argument, argument->count, index, err) < 0)
		return failure(err);
	return argument->spec->access == ACCESS_READWRITE
		       ? buffer_init(original, &buffers->handle, argument, argument->count, index,
				     err)
		       : 0;
}

int workload_buffers_make_output(struct workload_buffers *buffers, unsigned index,
				 const struct value *slots, struct buffer *output,
				 struct buffer *original, struct error *err)
{
	struct argument argument;

	if (argument_evaluate(buffers->workload, index, slots, &argument, err) < 0 ||
	    allocate(buffers, &argument, index, output, original, err) < 0)
		return failure(err);
	if (!original->memory)
		return 0;
	return fixed_data_is_given(&argument.spec->input)
		       ? load_fixed_data(buffers, index, slots, original, err)
		       : buffer_randomise(original, argument.grid, index, err);
}

static int fill_argument(struct workload_buffers *buffers, unsigned index,
			 const struct value *slots, struct error *err)
{
	const struct task_arg *spec = workload_buffers_arg(buffers, index);
	struct argument argument;

	if (spec->access == ACCESS_SCALAR || spec->access == ACCESS_SCRATCH ||
	    params_needed(spec->size) > 0)
		return 0;
	if (argument_evaluate(buffers->workload, index, slots, &argument, err) < 0)
		return failure(err);
	if (argument.is_absent)
		return 0;
	buffers->grids[index] = argument.grid;
	if (allocate(buffers, &argument, index, &buffers->args[index], &buffers->originals[index],
		     err) < 0)
		return failure(err);
	return fixed_data_is_given(&spec->input)
		       ? load_fixed_data(buffers, index, slots,
					 workload_buffers_input(buffers, index), err)
		       : 0;
}

int workload_buffers_fill(struct workload_buffers *buffers, const struct config *config,
			  enum input_set inputs, struct error *err)
{
	struct value slots[SLOT_COUNT];

	if (buffers->filled)
		return buffers->inputs == inputs && buffers->outlier == OUTLIER_NONE
			       ? 0
			       : workload_buffers_redraw(buffers, inputs, OUTLIER_NONE, err);
	buffers->config = *config;
	memset(buffers->is_from_init, 0, sizeof(buffers->is_from_init));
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
