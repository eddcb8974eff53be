/* What formulas call. On the host they have no branches or calls, so that loops become vectors. */
#pragma once

#include "dialect.h"

/* NaN stays NaN. */
#define AT_LEAST(x, low) ((x) < (low) ? (low) : (x))
#define AT_MOST(x, high) ((x) > (high) ? (high) : (x))
#define CLIPPED(x, low, high) AT_MOST(AT_LEAST(x, low), high)

#define square_root(x) MATH(sqrt, x)
#define softplus(x) (AT_LEAST(x, 0) + MATH(log1p, exponential(-MATH(fabs, x))))
#define with_sign_of(rest, divisor)                                         \
	((rest) == 0			   ? ((divisor) < 0 ? -0.0F : 0.0F) \
	 : ((rest) < 0) != ((divisor) < 0) ? (rest) + (divisor)             \
					   : (rest))

union float_bits {
	float real;
	unsigned bits;
};

#ifdef WORK_ITEM

/* Both OpenCL and C++ choose the version for the type. */
#define MATH(name, x) name(x)
#define real_power pow
#define real_remainder fmod
#define exponential exp
#define error_function erf
#define hyperbolic_tangent tanh

#else

#define BY_TYPE(name, for_float, x) \
	_Generic((x), double : __builtin_##name(x), default : for_float(x))
#define MATH(name, x) BY_TYPE(name, __builtin_##name##f, x)
#define MATH_OF_TWO(name, a, b) \
	_Generic((a), double : __builtin_##name(a, b), default : __builtin_##name##f(a, b))
#define real_power(a, b) MATH_OF_TWO(pow, a, b)
#define real_remainder(a, b) MATH_OF_TWO(fmod, a, b)
#define exponential(x) BY_TYPE(exp, quick_exp, x)
#define error_function(x) BY_TYPE(erf, quick_erf, x)
#define hyperbolic_tangent(x) BY_TYPE(tanh, quick_tanh, x)

/* 2^n times a Taylor series for the rest. Below -87 it is 0, since denormals are slow. */
FUNCTION float quick_exp(float x)
{
	const float rounder = 0x1.8p23F;
	union float_bits power;
	float n, rest, sum = 2.0F / 720;

	x = CLIPPED(x, -87.3F, 89.0F);
	power.real = MULTIPLY_ADD(x, 1.44269504F, rounder);
	n = power.real - rounder;
	rest = MULTIPLY_ADD(n, 2.12194440e-4F, MULTIPLY_ADD(n, -0.693359375F, x));
	sum = MULTIPLY_ADD(sum, rest, 2.0F / 120);
	sum = MULTIPLY_ADD(sum, rest, 2.0F / 24);
	sum = MULTIPLY_ADD(sum, rest, 2.0F / 6);
	sum = MULTIPLY_ADD(sum, rest, 1.0F);
	sum = MULTIPLY_ADD(sum, rest, 2.0F);
	sum = MULTIPLY_ADD(sum, rest, 2.0F);
	/* Half the power and twice the sum, because 2^128 is no float. */
	power.bits = (power.bits + 126) << 23;
	return sum * power.real;
}

/* A ratio of polynomials, fitted by least squares: within 5e-7 of erf, relative to it. */
FUNCTION float quick_erf(float x)
{
	float square = x * x, above = 3.06764193e-4F, below = 1.78767839e-5F;

	above = MULTIPLY_ADD(above, square, 8.60603366e-3F);
	above = MULTIPLY_ADD(above, square, 6.76247643e-2F);
	above = MULTIPLY_ADD(above, square, 0.315155761F);
	above = MULTIPLY_ADD(above, square, 1.12837885F);
	below = MULTIPLY_ADD(below, square, 2.16859468e-3F);
	below = MULTIPLY_ADD(below, square, 2.48170201e-2F);
	below = MULTIPLY_ADD(below, square, 0.164182395F);
	below = MULTIPLY_ADD(below, square, 0.612624176F);
	below = MULTIPLY_ADD(below, square, 1.0F);
	above = x * above / below;
	return square > 3.7F * 3.7F ? __builtin_copysignf(1, x) : above;
}

/* Near 0 the quotient would cancel, so a Taylor series takes over. */
FUNCTION float quick_tanh(float x)
{
	float square = x * x, sum = 62.0F / 2835;

	sum = MULTIPLY_ADD(sum, square, -17.0F / 315);
	sum = MULTIPLY_ADD(sum, square, 2.0F / 15);
	sum = MULTIPLY_ADD(sum, square, -1.0F / 3);
	sum = MULTIPLY_ADD(sum, square, 1.0F);
	return square < 0.09F ? x * sum : 1 - 2 / (exponential(2 * x) + 1);
}

#endif

FUNCTION float gelu(float x)
{
	return 0.5F * x * (1 + error_function(x * 0.707106781F));
}

/* (1 + tanh(u)) / 2 is the sigmoid of 2u. */
FUNCTION float gelu_by_tanh(float x)
{
	return x / (1 + exponential(-1.59576912F * x * (1 + 0.044715F * x * x)));
}

/* The hyperbolic tangent of log(1 + e) is n / (n + 2), for n = e (e + 2). */
FUNCTION float mish(float x)
{
	float power = exponential(AT_MOST(x, 20.0F)), n = power * (power + 2);

	return x * (n / (n + 2));
}

/* To a byte. NaN gives 0. */
FUNCTION int quantised(float steps, int zero)
{
	steps = MATH(rint, steps) + (float)zero;
	steps = steps > 0 ? steps : 0;
	return (int)AT_MOST(steps, 255);
}

FUNCTION float float_of_bits(unsigned bits)
{
	union float_bits both;

	both.bits = bits;
	return both.real;
}

FUNCTION unsigned bits_of_float(float real)
{
	union float_bits both;

	both.real = real;
	return both.bits;
}

/* Drops the @count lowest bits, rounding to the nearest and ties to even. */
FUNCTION unsigned rounded_off(unsigned bits, int count)
{
	return (bits + (1U << (count - 1)) - 1 + (bits >> count & 1)) >> count;
}

FUNCTION float from_bfloat16(unsigned bits)
{
	return float_of_bits(bits << 16);
}

FUNCTION unsigned to_bfloat16(float x)
{
	return x != x ? 0x7fc0 : rounded_off(bits_of_float(x), 16);
}

/* The biases of the two exponents differ by 112. */
FUNCTION float from_float16(unsigned bits)
{
	unsigned size = bits & 0x7fff;

	size = size < 0x400    ? bits_of_float((float)(int)size * 0x1p-24F)
	       : size < 0x7c00 ? (size << 13) + (112U << 23)
			       : size << 13 | 0x7f800000;
	return float_of_bits(size | (bits & 0x8000) << 16);
}

/* The last bit of 0.5 is worth as much as that of a denormal, so a sum rounds those. */
FUNCTION unsigned to_float16(float x)
{
	unsigned size = bits_of_float(x) & 0x7fffffff;

	size = size < 0x38800000   ? bits_of_float(float_of_bits(size) + 0.5F) - bits_of_float(0.5F)
	       : size < 0x47800000 ? rounded_off(size - (112U << 23), 13)
				   : 0x7c00;
	return x != x ? 0x7e00 : size | (bits_of_float(x) >> 16 & 0x8000);
}

/* These give a defined result where C has none. */
#define LARGEST_INTEGER ((int64)(~(uint64)0 >> 1))
#define integer_of_real(x)                       \
	((x) >= 0x1p63F	  ? LARGEST_INTEGER      \
	 : (x) > -0x1p63F ? (int64)(x)           \
	 : (x) < 0	  ? -LARGEST_INTEGER - 1 \
			  : 0)

FUNCTION int64 integer_quotient(int64 a, int64 b)
{
	return b == 0 ? 0 : b == -1 ? (int64)(0 - (uint64)a) : a / b;
}

FUNCTION int64 integer_remainder(int64 a, int64 b)
{
	return b == 0 || b == -1 ? 0 : a % b;
}

FUNCTION int64 integer_modulo(int64 a, int64 b)
{
	a = integer_remainder(a, b);
	return a != 0 && (a < 0) != (b < 0) ? a + b : a;
}

FUNCTION int64 integer_power(int64 base, int64 exponent)
{
	uint64 power = 1, square = (uint64)base;

	if (exponent < 0 && base != 1 && base != -1)
		return 0;
	for (uint64 bits = (uint64)exponent; bits; bits >>= 1, square *= square)
		power *= bits & 1 ? square : 1;
	return (int64)power;
}

FUNCTION int64 power_of_integer(int64 base, float exponent)
{
	float rough = real_power((float)base, exponent);

	if (exponent == (float)integer_of_real(exponent) && rough > -0x1p62F && rough < 0x1p62F)
		return integer_power(base, integer_of_real(exponent));
	return integer_of_real(rough);
}
