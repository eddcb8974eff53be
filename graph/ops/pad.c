#include "graph/ops/pad.h"

#include <stdio.h>

#include "graph/ops/kernel.h"

const char *const pad_mode_names[] = { "constant", "reflect", "edge", "wrap" };

/* -1 for the constant. */
static int64_t source_of(enum pad_mode mode, int64_t at, int64_t size)
{
	int64_t period = mode == PAD_WRAP ? size : MAX(2 * size - 2, 1);

	if (at >= 0 && at < size)
		return at;
	if (mode == PAD_CONSTANT)
		return -1;
	if (mode == PAD_EDGE)
		return at < 0 ? 0 : size - 1;
	at = (at % period + period) % period;
	return at < size ? at : period - at;
}

static void evaluate_pad(const struct node *node, const struct array *inputs, void *const *outputs)
{
	const struct pad_params *params = node->params;
	const struct extent *extent = &node->outputs[0]->array.extent;
	const struct strides strides = strides_row_major(&inputs->extent);
	int64_t at[MAX_RANK] = { 0 }, bytes = (int64_t)element_bytes(inputs->type);

	for (int64_t i = 0, count = extent_count(extent); i < count;
	     i++, index_advance(at, extent)) {
		int64_t offset = 0, source = 0;

		for (size_t axis = 0; axis < extent->rank && source >= 0; axis++) {
			source = source_of(params->mode, at[axis] - params->before[axis],
					   inputs->extent.dims[axis]);
			offset += source * strides.of[axis];
		}
		memcpy((char *)outputs[0] + i * bytes,
		       source < 0 ? inputs[1].data : (const char *)inputs->data + offset * bytes,
		       (size_t)bytes);
	}
}

static void emit_pad(const struct node *node, struct kernel *kernel)
{
	const struct pad_params *params = node->params;
	const struct tensor *input = node->inputs[0], *result = node->outputs[0];
	const struct extent *from = &input->array.extent, *to = &result->array.extent;
	struct strides strides[2 + MAX_RANK] = { result->layout.strides, input->layout.strides };
	autotext margins = { 0 };
	size_t count = 2;

	for (size_t axis = 0; axis < to->rank; axis++) {
		if (from->dims[axis] != to->dims[axis]) {
			strides[1].of[axis] = 0;
			strides[count++] = strides_of_axis(axis);
		}
	}
	kernel_start(kernel, "pad.h", to, strides, count);
	kernel->lanes = MAP_LANES;
	kernel_write(kernel, "y", result);
	kernel_read(kernel, "x", input, &strides[1]);
	if (params->mode == PAD_CONSTANT)
		kernel_read(kernel, "filler", node->inputs[1], &(struct strides){ 0 });
	for (size_t axis = 0, next = 2; axis < to->rank; axis++) {
		char name[32];

		if (from->dims[axis] == to->dims[axis])
			continue;
		snprintf(name, sizeof(name), "AXIS_%zu", axis);
		kernel_define_index(kernel, name, -params->before[axis], &strides[next++]);
		kernel_define_size(kernel, from->dims[axis], "%s_SIZE", name);
		kernel_define_size(kernel, input->layout.strides.of[axis], "%s_STEP", name);
		text_printf(&margins, " each(%s(lane), %s_SIZE, %s_STEP)", name, name, name);
	}
	kernel_define(kernel, "MODE_%s", pad_mode_names[params->mode]);
	kernel_define(kernel, "PADDED_AXES(each)%s", text_string(&margins));
}

const struct op pad_op = {
	.name = "Pad",
	.params_size = sizeof(struct pad_params),
	.evaluate = evaluate_pad,
	.emit = emit_pad,
	.is_pure = true,
	.keeps_axes = true,
	.is_sound = node_keeps_type,
};
