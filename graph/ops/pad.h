/* Margins around a tensor. The inputs are the data and, in constant mode, the constant. */
#pragma once

#include "graph/ops/op.h"

enum pad_mode {
	PAD_CONSTANT,
	PAD_REFLECT,
	PAD_EDGE,
	PAD_WRAP,
};

struct pad_params {
	int64_t before[MAX_RANK];
	enum pad_mode mode;
};

extern const struct op pad_op;
/* As ONNX and the kernel spell them. */
extern const char *const pad_mode_names[PAD_WRAP + 1];
