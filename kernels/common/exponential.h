/* The exponential of each lane, in float32. */
#pragma once

#include "vector.h"

/*
 * 2^n times a polynomial for the rest, fitted to within 1e-7. Below -87 it is exactly 0, since
 * denormals are slow. @x must not be above 89.
 */
INLINE vector exponential(vector x)
{
	/* Adding this rounds, and leaves the exponent of 2^(n - 1) in the lowest bits. */
	const real rounder = 0x1.8p23F + 126, log2_e = 1.44269504F;
	const int rounder_bits = 0x4b400000 + 126;
	typedef unsigned bits __attribute__((vector_size(VEC)));
	vector power, rest, sum;

	x = at_least(x, in_each_lane(-87.5F));
	power = x * log2_e + rounder;
	/* By way of integers, since -ffast-math would cancel a subtraction. */
	rest = x * log2_e -
	       __builtin_convertvector((vector_of_integers)((bits)power - rounder_bits), vector);
	/* Twice the sum and half the power, because 2^128 is no float. */
	sum = rest * 2.65294845e-3F + 1.93430360e-2F;
	sum = sum * rest + 0.111014675F;
	sum = sum * rest + 0.480444840F;
	sum = sum * rest + 1.38629396F;
	sum = sum * rest + 2;
	return sum * (vector)((bits)power << 23);
}
