/* The function that SHAPE_ACTIVATION names, of each lane. NaN stays NaN. */
#pragma once

#include "exponential.h"

/* These take an instruction or two. */
#define ACTIVATION_IS_BRIEF \
	(ACTIVATION_IS(none) || ACTIVATION_IS(relu) || ACTIVATION_IS(clip) || ACTIVATION_IS(gate))

INLINE vector clipped(vector x, real low, real high)
{
	return at_most(at_least(x, in_each_lane(low)), in_each_lane(high));
}

/* @x times the sigmoid of minus @exponent. */
INLINE vector damped(vector x, vector exponent)
{
	return x / (1 + exponential(at_most(exponent, in_each_lane(89))));
}

/* The normal distribution is the sigmoid of an odd polynomial, which is fitted to within 3e-8. */
INLINE vector gelu(vector x)
{
	vector square = at_most(x * x, in_each_lane(64));
	vector sum = square * -3.51280912e-9F + 2.64539756e-7F;

	sum = sum * square - 7.92961799e-6F;
	sum = sum * square + 1.10612945e-4F;
	sum = sum * square + 6.51889000e-5F;
	sum = sum * square - 7.26661684e-2F;
	return damped(x, x * (sum * square - 1.59576988F));
}

INLINE vector activated(vector x)
{
#if ACTIVATION_IS(relu)
	return at_least(x, in_each_lane(0));
#elif ACTIVATION_IS(clip)
	return clipped(x, (real)SHAPE_CLIP_MIN, (real)SHAPE_CLIP_MAX);
#elif ACTIVATION_IS(hard_sigmoid)
	return clipped(x * (1.0F / 6) + 0.5F, 0, 1);
#elif ACTIVATION_IS(hard_swish)
	return x * clipped(x * (1.0F / 6) + 0.5F, 0, 1);
#elif ACTIVATION_IS(sigmoid)
	return damped(in_each_lane(1), -x);
#elif ACTIVATION_IS(silu)
	return damped(x, -x);
#elif ACTIVATION_IS(quick_gelu)
	return damped(x, x * -1.702F);
#elif ACTIVATION_IS(gelu_tanh)
	/* (1 + tanh(u)) / 2 is the sigmoid of 2u. */
	return damped(x, x * (x * x * -7.13548163e-2F - 1.59576912F));
#elif ACTIVATION_IS(gelu)
	return gelu(x);
#else
	return x;
#endif
}
