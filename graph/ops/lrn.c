#include "graph/ops/lrn.h"

#include <math.h>

#include "graph/ops/kernel.h"

static void evaluate_lrn(const struct node *node, const struct array *inputs, void *const *outputs)
{
	const struct lrn_params *params = node->params;
	int64_t channels = inputs->extent.dims[1], count = extent_count(&inputs->extent);
	int64_t area = extent_span(&inputs->extent, 2, inputs->extent.rank);

	for (int64_t i = 0; i < count; i++) {
		int64_t own = i / area % channels,
			last = MIN(own + params->neighbours / 2, channels - 1);
		double squares = 0;

		for (int64_t other = MAX(own - (params->neighbours - 1) / 2, 0); other <= last;
		     other++)
			squares += pow(array_real(inputs, i + (other - own) * area), 2);
		squares *= params->alpha / (double)params->neighbours;
		store_real(inputs->type, outputs[0], i,
			   array_real(inputs, i) / pow(params->bias + squares, params->beta));
	}
}

static void emit_lrn(const struct node *node, struct kernel *kernel)
{
	const struct lrn_params *params = node->params;
	const struct tensor *x = node->inputs[0], *y = node->outputs[0];
	const struct strides strides[] = { y->layout.strides, x->layout.strides,
					   strides_of_axis(1) };
	int64_t channels = x->array.extent.dims[1];

	kernel_start(kernel, "lrn.h", &y->array.extent, strides, ARRAY_SIZE(strides));
	kernel->lanes = MAP_LANES;
	kernel->cost = 3;
	kernel_write(kernel, "y", y);
	kernel_read(kernel, "x", x, &strides[1]);
	kernel_define_index(kernel, "CHANNEL", 0, &strides[2]);
	kernel_define_size(kernel, channels, "CHANNELS");
	kernel_define_size(kernel, x->layout.strides.of[1], "CHANNEL_STEP");
	kernel_define_size(kernel, MIN((params->neighbours - 1) / 2, channels), "BEFORE");
	kernel_define_size(kernel, MIN(params->neighbours / 2, channels), "AFTER");
	kernel_define(kernel, "ALPHA %s",
		      literal_of_float(params->alpha / (float)params->neighbours).string);
	kernel_define(kernel, "BETA %s", literal_of_float(params->beta).string);
	kernel_define(kernel, "BIAS %s", literal_of_float(params->bias).string);
}

const struct op lrn_op = {
	.name = "LRN",
	.params_size = sizeof(struct lrn_params),
	.evaluate = evaluate_lrn,
	.emit = emit_lrn,
	.is_pure = true,
	.keeps_axes = true,
	.is_sound = node_keeps_shape,
	.rounding = always_rounds_a_sum,
};
