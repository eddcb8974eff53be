/* What the references share: their types, and the epilogue in double precision. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "plain_activation.h"

typedef uint16_t float16, bfloat16;
typedef float float32;
typedef double float64;
typedef SHAPE_DTYPE real;

#if DTYPE_IS(float16) || DTYPE_IS(bfloat16)

/* Moved up by SHIFT, a finite number's bits are those of a double that is too small by SCALE. */
#define SHIFT (DTYPE_IS(float16) ? 42 : 45)
#define SCALE (DTYPE_IS(float16) ? 0x1p1008 : 0x1p896)
#define INFINITE (DTYPE_IS(float16) ? 0x7c00 : 0x7f80)

union number {
	uint64_t bits;
	double value;
};

static inline double value_of(real bits)
{
	return (union number){ (uint64_t)(bits >> 15) << 63 | (uint64_t)(bits & 0x7fff) << SHIFT }
		       .value *
	       SCALE;
}

/* To the nearest, and a tie to the even one. */
static real rounded(double value)
{
	uint64_t bits = (union number){ .value = (value < 0 ? -value : value + 0) / SCALE }.bits;

	bits = (bits + ((uint64_t)1 << (SHIFT - 1)) - 1 + (bits >> SHIFT & 1)) >> SHIFT;
	return (real)((value < 0) << 15 | SMALLER(bits, INFINITE));
}

#else

#define value_of(element) ((double)(element))
#define rounded(value) ((real)(value))

#endif

static inline real finish(double sum, const real *bias, size_t column, const real *residual,
			  size_t at)
{
	return rounded(finished(sum + (bias ? value_of(bias[column]) : 0),
				residual ? value_of(residual[at]) : 0));
}
