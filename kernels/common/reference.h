/* What the references share: their types, and the epilogue in double precision. */
#pragma once

#include <stddef.h>

#include "macros.h"

typedef float float32;
typedef double float64;
typedef SHAPE_DTYPE real;

static real finish(double sum, const real *bias, size_t column, const real *residual, size_t at)
{
	sum += (bias ? bias[column] : 0) + (double)(residual ? residual[at] : 0);
	if (ACTIVATION_IS(relu))
		sum = LARGER(0, sum);
	if (ACTIVATION_IS(clip))
		sum = SMALLER(SHAPE_CLIP_MAX, LARGER(SHAPE_CLIP_MIN, sum));
	return (real)sum;
}
