#include "graph/ops/resample.h"

#include "graph/ops/kernel.h"

static void evaluate_resample(const struct node *node, const struct array *inputs,
			      void *const *outputs)
{
	const struct resample_params *params = node->params;
	const struct array *x = &inputs[0], *sources = &inputs[1], *weights = &inputs[2];
	const struct extent *extent = &node->outputs[0]->array.extent;
	struct strides strides = strides_row_major(&x->extent);
	int64_t at[MAX_RANK] = { 0 }, step = strides.of[params->axis];
	int64_t taps = sources->extent.dims[1];

	strides.of[params->axis] = 0;
	for (int64_t i = 0; i < extent_count(extent); i++, index_advance(at, extent)) {
		int64_t line = index_offset(at, extent->rank, &strides);
		int64_t first = at[params->axis] * taps;
		double sum = 0;

		for (int64_t tap = first; node->inputs[2] && tap < first + taps; tap++)
			sum += array_real(x, line + array_integer(sources, tap) * step) *
			       array_real(weights, tap);
		line += array_integer(sources, first) * step;
		dtype_store(x->type, outputs[0], (size_t)i,
			    node->inputs[2] ? dtype_encode_float(x->type, sum)
					    : dtype_load(x->type, x->data, (size_t)line));
	}
}

static void emit_resample(const struct node *node, struct kernel *kernel)
{
	const struct resample_params *params = node->params;
	const struct tensor *x = node->inputs[0], *y = node->outputs[0];
	const struct tensor *sources = node->inputs[1], *weights = node->inputs[2];
	struct strides strides[] = { y->layout.strides, x->layout.strides,
				     strides_of_axis(params->axis) };
	struct strides of_table = { 0 };

	strides[1].of[params->axis] = 0;
	kernel_start(kernel, "resample.h", &y->array.extent, strides, ARRAY_SIZE(strides));
	kernel->lanes = MAP_LANES;
	kernel->cost = 0.5 * (double)sources->array.extent.dims[1];
	kernel_write(kernel, "y", y);
	kernel_read(kernel, "x", x, &strides[1]);
	kernel_define_size(kernel, x->layout.strides.of[params->axis], "STEP");
	kernel_define_size(kernel, sources->array.extent.dims[1], "TAPS");
	of_table.of[params->axis] = sources->layout.strides.of[0];
	kernel_read(kernel, "sources", sources, &of_table);
	kernel_define_size(kernel, sources->layout.strides.of[1], "SOURCES_STEP");
	if (!weights)
		return;
	of_table.of[params->axis] = weights->layout.strides.of[0];
	kernel_read(kernel, "weights", weights, &of_table);
	kernel_define_size(kernel, weights->layout.strides.of[1], "WEIGHTS_STEP");
}

const struct op resample_op = {
	.name = "Resample",
	.params_size = sizeof(struct resample_params),
	.evaluate = evaluate_resample,
	.emit = emit_resample,
	.is_pure = true,
	.keeps_axes = true,
	.is_sound = node_keeps_type,
};
