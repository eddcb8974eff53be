/* Convolutions. Those of images run as the task conv2d, and the rest by their definition. */
#pragma once

#include "graph/ops/product.h"
#include "graph/ops/window.h"

struct conv_params {
	struct window window;
	int64_t groups;
	struct activation activation;
};

extern const struct op conv_op;
