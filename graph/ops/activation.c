#include "graph/ops/activation.h"

#include <math.h>

static const struct known_activation {
	const char *name;
	const struct function *function;
	float operands[2]; /* after x */
} activations[] = {
	[ACTIVATION_NONE] = { "none", NULL, { 0 } },
	[ACTIVATION_RELU] = { "relu", &fn_relu, { 0 } },
	[ACTIVATION_CLIP] = { "clip", &fn_clip, { 0 } },
	[ACTIVATION_GATE] = { "gate", NULL, { 0 } },
	[ACTIVATION_HARD_SIGMOID] = { "hard_sigmoid", &fn_hard_sigmoid, { 1.0F / 6, 0.5F } },
	[ACTIVATION_HARD_SWISH] = { "hard_swish", &fn_hard_swish, { 0 } },
	[ACTIVATION_SIGMOID] = { "sigmoid", &fn_sigmoid, { 0 } },
	[ACTIVATION_SILU] = { "silu", &fn_swish, { 1 } },
	[ACTIVATION_QUICK_GELU] = { "quick_gelu", &fn_swish, { 1.702F } },
	[ACTIVATION_GELU_TANH] = { "gelu_tanh", &fn_gelu_tanh, { 0 } },
	[ACTIVATION_GELU] = { "gelu", &fn_gelu, { 0 } },
};

struct activation activation_of(const struct function *function, double second, double third)
{
	if (function == &fn_clip && isfinite(second) && isfinite(third) && second <= third)
		return (struct activation){ ACTIVATION_CLIP, (float)second, (float)third };
	for (enum activation_kind kind = 0; function != &fn_clip && kind < ARRAY_SIZE(activations);
	     kind++) {
		const struct known_activation *known = &activations[kind];

		if (function == known->function &&
		    (function->arity < 2 || second == known->operands[0]) &&
		    (function->arity < 3 || third == known->operands[1]))
			return (struct activation){ .kind = kind };
	}
	return (struct activation){ .kind = ACTIVATION_NONE };
}

double activation_value(const struct activation *activation, double x)
{
	const struct known_activation *known = &activations[activation->kind];
	bool clips = activation->kind == ACTIVATION_CLIP;
	const struct scalar operands[] = {
		{ .real = x, .is_real = true },
		{ .real = clips ? activation->low : known->operands[0], .is_real = true },
		{ .real = clips ? activation->high : known->operands[1], .is_real = true },
	};

	return known->function ? known->function->real(operands) : x;
}

const char *activation_name(enum activation_kind kind)
{
	return activations[kind].name;
}
