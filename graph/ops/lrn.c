/* Local response normalisation: each element is scaled by the energy of nearby channels. */
#include <inttypes.h>
#include <math.h>

#include "graph/ops/kernel.h"

static int evaluate_lrn(const struct node *node, const struct array *inputs, void *const *outputs,
			struct error *err)
{
	const struct settings *settings = &node->settings;
	int64_t channels = inputs->extent.dims[1], count = extent_count(&inputs->extent);
	int64_t area = extent_span(&inputs->extent, 2, inputs->extent.rank);

	(void)err;
	for (int64_t i = 0; i < count; i++) {
		int64_t own = i / area % channels,
			last = MIN(own + settings->neighbours / 2, channels - 1);
		double squares = 0;

		for (int64_t other = MAX(own - (settings->neighbours - 1) / 2, 0); other <= last;
		     other++)
			squares += pow(array_float(inputs, i + (other - own) * area), 2);
		squares *= settings->alpha / (double)settings->neighbours;
		((float *)outputs[0])[i] = (float)(array_float(inputs, i) /
						   pow(settings->bias + squares, settings->beta));
	}
	return 0;
}

static void emit_lrn(const struct node *node, size_t part, struct kernel *kernel)
{
	const struct settings *settings = &node->settings;
	const struct tensor *x = node->inputs[0], *y = node->outputs[0];
	const struct strides strides[] = { y->place.strides, x->place.strides, strides_of_axis(1) };
	int64_t channels = x->array.extent.dims[1];

	(void)part;
	kernel_start(kernel, "lrn.h", &y->array.extent, strides, ARRAY_SIZE(strides));
	kernel->lanes = MAP_LANES;
	kernel->cost = 3;
	kernel_write(kernel, "y", y);
	kernel_read(kernel, "x", x, &strides[1]);
	kernel_define_index(kernel, "CHANNEL", 0, &strides[2]);
	kernel_define(kernel, "CHANNELS %" PRId64, channels);
	kernel_define(kernel, "CHANNEL_STEP (%" PRId64 ")", x->place.strides.of[1]);
	kernel_define(kernel, "BEFORE %" PRId64, MIN((settings->neighbours - 1) / 2, channels));
	kernel_define(kernel, "AFTER %" PRId64, MIN(settings->neighbours / 2, channels));
	kernel_define(kernel, "ALPHA %s",
		      literal_of_float(settings->alpha / (float)settings->neighbours).string);
	kernel_define(kernel, "BETA %s", literal_of_float(settings->beta).string);
	kernel_define(kernel, "BIAS %s", literal_of_float(settings->bias).string);
}

const struct op lrn_op = { "LRN", true, evaluate_lrn, emit_lrn };
