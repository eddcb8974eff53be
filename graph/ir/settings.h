/*
 * What a node does, apart from its operator and its tensors: its attributes, parsed and with their
 * defaults filled in. Fields that an operator has no use for stay zero, so settings compare whole.
 */
#pragma once

#include "graph/ir/array.h"

#define SPATIAL_AXES 3
#define MAX_FORMULA_INPUTS 16
#define MAX_TERMS 32
#define MAX_ARITY 6

enum function {
	FN_CAST,
	FN_ADD,
	FN_SUB,
	FN_MUL,
	FN_DIV,
	FN_MODULO,    /* of integers, with the sign of the divisor */
	FN_REMAINDER, /* with that of the dividend */
	FN_POW,
	FN_EQUAL,
	FN_WHERE,
	FN_CLIP, /* x, low, high */
	FN_RELU,
	FN_SQRT,
	FN_ERF,
	FN_TANH,
	FN_SIGMOID,
	FN_GELU,
	FN_GELU_TANH,
	FN_SCALE_SHIFT, /* x, scale, shift */
	FN_BATCH_NORM,	/* x, scale, shift, mean, variance, epsilon */
};

/* An operand is the number of an input, or MAX_FORMULA_INPUTS plus that of an earlier term. */
struct term {
	uint8_t function; /* an enum function */
	uint8_t type;	  /* an enum element */
	uint8_t operands[MAX_ARITY];
};

/* Its value is that of its last term. */
struct formula {
	size_t count;
	struct term terms[MAX_TERMS];
};

/* A tensor with fewer spatial axes has the last ones. The others are of size 1. */
struct window {
	int64_t size[SPATIAL_AXES], stride[SPATIAL_AXES], dilation[SPATIAL_AXES];
	int64_t before[SPATIAL_AXES], after[SPATIAL_AXES];
};

/* From @start, axis i of the result goes along the input's @axis[i], @step[i] at a time. */
struct selection {
	int64_t start[MAX_RANK];
	int64_t step[MAX_RANK]; /* 0 repeats an element */
	size_t axis[MAX_RANK];
};

enum pad_mode {
	PAD_CONSTANT,
	PAD_REFLECT,
	PAD_EDGE,
	PAD_WRAP,
};

enum activation {
	ACTIVATION_NONE,
	ACTIVATION_RELU,
	ACTIVATION_CLIP,
};

struct settings {
	struct formula formula;
	struct selection selection;
	size_t axis;   /* of Concat and Gather */
	unsigned axes; /* a bit for each that is reduced or normalised */

	struct window window;
	int64_t groups;
	bool sums_as_written; /* so that a convolution of whole numbers is exact */
	bool averages, counts_padding, has_column_major_indices;

	int64_t padding[MAX_RANK]; /* before each axis */
	enum pad_mode pad_mode;

	bool transposes_a, transposes_b;
	enum activation activation;
	float low, high;

	int64_t neighbours; /* of LRN, as are the next three */
	float alpha, beta, bias;
	float epsilon;
};
