#include "graph/ops/count.h"

#include "graph/ops/kernel.h"

static void evaluate_count(const struct node *node, const struct array *first, void *const *outputs)
{
	for (int64_t i = 0; i < tensor_elements(node->outputs[0]); i++)
		store_integer(INT64, outputs[0], i, array_integer(first, 0) + i);
}

static void emit_count(const struct node *node, struct kernel *kernel)
{
	const struct tensor *y = node->outputs[0];
	const struct strides strides[] = { y->layout.strides, strides_of_axis(0) };

	kernel_start(kernel, "map.h", &y->array.extent, strides, ARRAY_SIZE(strides));
	kernel->lanes = MAP_LANES;
	kernel_write(kernel, "y", y);
	kernel_read(kernel, "first", node->inputs[0], &(struct strides){ 0 });
	kernel_define_index(kernel, "POSITION", 0, &strides[1]);
	kernel_define(kernel,
		      "STATEMENTS(lane) y[Y_AT(lane)] = first[FIRST_AT(0)] + POSITION(lane)");
}

const struct op count_op = {
	.name = "Count",
	.evaluate = evaluate_count,
	.emit = emit_count,
	.is_pure = true,
	.is_sound = node_keeps_type,
};
