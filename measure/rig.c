#include "measure/rig.h"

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

static int draw_input(struct rig *rig, unsigned index, struct error *err)
{
	/* Each set has streams of its own, beyond those of the prepared inputs' guards. */
	unsigned stream = index + 2 * TASK_MAX_ARGS * rig->inputs;
	struct value_grid grid = rig->grids[index], end;
	struct buffer *input = rig_input(rig, index);
	bool is_low = rig->outlier == OUTLIER_LOW;

	if (rig->inputs == INPUTS_POSITIVE && rig_arg(rig, index)->range.count == 0 &&
	    grid.first < 0) {
		grid.count += (uint64_t)grid.first;
		grid.first = 0;
	}
	if (rig->outlier == OUTLIER_NONE || grid.count < 2)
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

int rig_redraw(struct rig *rig, enum input_set inputs, enum outlier outlier, struct error *err)
{
	rig->inputs = inputs;
	rig->outlier = outlier;
	for (unsigned i = 0; i < rig_arg_count(rig); i++)
		if (rig_is_random(rig, i) &&
		    (draw_input(rig, i, err) < 0 || buffer_seal(rig_input(rig, i), err) < 0))
			return failure(err);
	return 0;
}

bool rig_has_inputs(const struct rig *rig, enum input_set inputs)
{
	for (size_t i = 0; i < rig_arg_count(rig); i++)
		if (rig_is_random(rig, i) &&
		    (inputs != INPUTS_POSITIVE || rig_arg(rig, i)->range.count == 0))
			return true;
	return false;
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
	rig->grids[index] = argument.grid;
	if (rig_is_random(rig, index))
		return 0;
	return load_fixed_data(input, &argument, slots, err) < 0 ? failure(err)
								 : buffer_seal(input, err);
}

int rig_fill(struct rig *rig, const struct config *config, enum input_set inputs, struct error *err)
{
	struct value slots[SLOT_COUNT];

	if (rig->filled)
		return rig->inputs == inputs && rig->outlier == OUTLIER_NONE
			       ? 0
			       : rig_redraw(rig, inputs, OUTLIER_NONE, err);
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
	return rig_redraw(rig, inputs, OUTLIER_NONE, err);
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

int rig_return_to_scratch(const struct rig *rig, struct error *err)
{
	if (rig->scratch && chdir(rig->scratch) < 0)
		return fail_errno(err, "cannot work in %s", rig->scratch);
	return 0;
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
