#include "graph/ops/gather.h"

#include "graph/ops/kernel.h"

static void evaluate_gather(const struct node *node, const struct array *inputs,
			    void *const *outputs)
{
	const struct gather_params *params = node->params;
	const struct extent *extent = &inputs[0].extent;
	size_t axis = params->axis;
	int64_t size = extent->dims[axis], count = extent_count(&inputs[1].extent);
	int64_t bytes =
		extent_span(extent, axis + 1, extent->rank) * (int64_t)element_bytes(inputs->type);
	char *to = outputs[0];

	for (int64_t outer = 0; outer < extent_span(extent, 0, axis); outer++) {
		for (int64_t i = 0; i < count; i++) {
			int64_t index = array_integer(&inputs[1], i);

			index += index < 0 ? size : 0;
			to = mempcpy(to,
				     (const char *)inputs->data + (outer * size + index) * bytes,
				     (size_t)bytes);
		}
	}
}

static void emit_gather(const struct node *node, struct kernel *kernel)
{
	const struct gather_params *params = node->params;
	const struct tensor *data = node->inputs[0], *indices = node->inputs[1];
	const struct tensor *result = node->outputs[0];
	size_t axis = params->axis, picked = indices->array.extent.rank;
	struct strides strides[3] = { result->layout.strides }, *of_data = &strides[1];
	struct strides *of_indices = &strides[2];

	for (size_t i = 0; i < result->array.extent.rank; i++) {
		if (i >= axis && i < axis + picked)
			of_indices->of[i] = indices->layout.strides.of[i - axis];
		else
			of_data->of[i] = data->layout.strides.of[i < axis ? i : i + 1 - picked];
	}
	kernel_start(kernel, "gather.h", &result->array.extent, strides, ARRAY_SIZE(strides));
	if (of_indices->of[kernel_column_axis(kernel) % MAX_RANK] == 0)
		kernel->lanes = MAP_LANES;
	kernel->cost = 0.5;
	kernel_write(kernel, "y", result);
	kernel_read(kernel, "x", data, of_data);
	kernel_read(kernel, "indices", indices, of_indices);
	kernel_add_operand(kernel, "fault", INT32, &(struct layout){ 0 }, true);
	kernel_define_size(kernel, data->array.extent.dims[axis], "SIZE");
	kernel_define_size(kernel, data->layout.strides.of[axis], "STEP");
}

static struct indexing indexing_of(const struct node *node)
{
	const struct gather_params *params = node->params;

	return (struct indexing){ 1, &node->inputs[0]->array.extent.dims[params->axis], 1 };
}

const struct op gather_op = {
	.name = "Gather",
	.params_size = sizeof(struct gather_params),
	.evaluate = evaluate_gather,
	.emit = emit_gather,
	.is_pure = true,
	.is_sound = node_keeps_type,
	.indexing = indexing_of,
};
