/* The functions that a built-in task can apply to its result. */
#pragma once

#include "graph/ops/functions.h"

/* Only the CPU's tasks have those after the clip. */
enum activation_kind {
	ACTIVATION_NONE,
	ACTIVATION_RELU,
	ACTIVATION_CLIP,
	ACTIVATION_GATE, /* the residual is a factor, and not an addend */
	ACTIVATION_HARD_SIGMOID,
	ACTIVATION_HARD_SWISH,
	ACTIVATION_SIGMOID,
	ACTIVATION_SILU,
	ACTIVATION_QUICK_GELU,
	ACTIVATION_GELU_TANH,
	ACTIVATION_GELU,
};

struct activation {
	enum activation_kind kind;
	float low, high; /* of a clip */
};

/* What @function is with these as its further operands, which are NaN unless they are known. */
struct activation activation_of(const struct function *function, double second, double third);
double activation_value(const struct activation *activation, double x);
/* As the tasks spell it. */
const char *activation_name(enum activation_kind kind);
