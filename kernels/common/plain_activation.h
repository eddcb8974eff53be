/* For references: the residual and the activation, by their definitions and in double precision. */
#pragma once

#include "macros.h"

static inline double plain_sigmoid(double x)
{
	return 1 / (1 + __builtin_exp(-x));
}

static inline double finished(double sum, double residual)
{
	double x = ACTIVATION_IS(gate) ? sum * residual : sum + residual;
	double ramp = SMALLER(1, LARGER(0, x / 6 + 0.5));

	if (ACTIVATION_IS(relu))
		return LARGER(0, x);
	if (ACTIVATION_IS(clip))
		return SMALLER(SHAPE_CLIP_MAX, LARGER(SHAPE_CLIP_MIN, x));
	if (ACTIVATION_IS(hard_sigmoid))
		return ramp;
	if (ACTIVATION_IS(hard_swish))
		return x * ramp;
	if (ACTIVATION_IS(sigmoid))
		return plain_sigmoid(x);
	if (ACTIVATION_IS(silu))
		return x * plain_sigmoid(x);
	if (ACTIVATION_IS(quick_gelu))
		return x * plain_sigmoid(1.702 * x);
	if (ACTIVATION_IS(gelu_tanh))
		return x / 2 *
		       (1 + __builtin_tanh(0.7978845608028654 * (x + 0.044715 * x * x * x)));
	if (ACTIVATION_IS(gelu))
		return x / 2 * __builtin_erfc(x * -0.7071067811865476);
	return x;
}
