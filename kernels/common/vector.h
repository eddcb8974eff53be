/*
 * Vectors of VEC bytes of REAL, in GCC's and Clang's own notation. immintrin.h is not
 * included, since it would triple the time that a candidate takes to compile.
 */
#pragma once

#include <stddef.h>

#include "macros.h"

#ifndef REAL
#define REAL SHAPE_DTYPE
#endif

typedef float float32;
typedef double float64;
typedef REAL real;

/* It may lie at any element of an array. */
typedef real vector __attribute__((vector_size(VEC), aligned(sizeof(real)), may_alias));
typedef __typeof__(_Generic((real)0, float : 0, double : 0LL)) integer_as_wide;
typedef integer_as_wide vector_of_integers __attribute__((vector_size(VEC)));

enum {
	LANES = VEC / sizeof(real),
	LINE = 64 / sizeof(real), /* elements in a cache line */
};

/* In a printed source these are in the main file, where Clang warns of unused ones. */
#define INLINE static inline __attribute__((always_inline, unused))

#define PRAGMA(text) _Pragma(#text)
#ifdef __clang__
#define UNROLLED PRAGMA(clang loop unroll(full))
#define UNROLLED_BY(count) PRAGMA(clang loop unroll_count(count) vectorize(disable))
#else
#define UNROLLED PRAGMA(GCC unroll 32)
#define UNROLLED_BY(count) PRAGMA(GCC unroll count)
#endif

/* Then a vector is one of x86's registers, and its instructions take three operands. */
#if VEC == 64 ? defined(__AVX512F__) : defined(__AVX__)
#define HAS_AVX 1
#else
#define HAS_AVX 0
#endif

INLINE vector_of_integers lane_numbers(void)
{
	static const integer_as_wide numbers[]
		__attribute__((aligned(VEC))) = { 0, 1, 2,  3,	4,  5,	6,  7,
						  8, 9, 10, 11, 12, 13, 14, 15 };

	return *(const vector_of_integers *)numbers;
}

INLINE vector in_each_lane(real value)
{
	return value - (vector){ 0 };
}

/* @a in the lanes where a comparison has held, and @b in the others. */
INLINE vector chosen(vector_of_integers has_held, vector a, vector b)
{
	return (vector)(((vector_of_integers)a & has_held) | ((vector_of_integers)b & ~has_held));
}

/* Where either is NaN, these two give @values. Compilers do not find the one instruction. */
INLINE vector at_least(vector values, vector bounds)
{
#if HAS_AVX && SAME_TYPE(REAL, float32)
	__asm__("vmaxps %2, %1, %0" : "=v"(values) : "v"(bounds), "v"(values));
	return values;
#else
	return chosen(values < bounds, bounds, values);
#endif
}

INLINE vector at_most(vector values, vector bounds)
{
#if HAS_AVX && SAME_TYPE(REAL, float32)
	__asm__("vminps %2, %1, %0" : "=v"(values) : "v"(bounds), "v"(values));
	return values;
#else
	return chosen(values > bounds, bounds, values);
#endif
}

/* The first @count lanes, and zeros. Nothing beyond them is touched. */
INLINE vector load_lanes(const real *from, int count)
{
	vector lanes = { 0 };

	if (count == LANES)
		return *(const vector *)from;
#if VEC == 64 && defined(__AVX512F__)
	typedef float words __attribute__((vector_size(64)));
	unsigned mask = (1U << count * sizeof(real) / 4) - 1;

	lanes = (vector)__builtin_ia32_loadups512_mask((const float *)from, (words)lanes,
						       (unsigned short)mask);
#elif VEC == 32 && defined(__AVX__)
	typedef float words __attribute__((vector_size(32)));
	typedef int mask __attribute__((vector_size(32)));

	lanes = (vector)__builtin_ia32_maskloadps256((const words *)from,
						     (mask)(lane_numbers() < count));
#else
	UNROLLED
	for (int lane = 0; lane < LANES; lane++)
		if (lane < count)
			lanes[lane] = from[lane];
#endif
	return lanes;
}

INLINE void store_lanes(real *to, vector lanes, int count)
{
	if (count == LANES) {
		*(vector *)to = lanes;
		return;
	}
#if VEC == 64 && defined(__AVX512F__)
	typedef float words __attribute__((vector_size(64)));

	__builtin_ia32_storeups512_mask((float *)to, (words)lanes,
					(unsigned short)((1U << count * sizeof(real) / 4) - 1));
#else
	/* AVX has a masked store too, but AMD's cores take longer over it than over this. */
	__builtin_memcpy(to, &lanes, count * sizeof(real));
#endif
}

/* Lanes @picks of @a followed by @b. */
INLINE vector shuffle(vector a, vector b, vector_of_integers picks)
{
#ifdef __clang__
	vector picked;

	UNROLLED
	for (int lane = 0; lane < LANES; lane++)
		picked[lane] =
			picks[lane] < LANES ? a[picks[lane] % LANES] : b[picks[lane] % LANES];
	return picked;
#else
	return __builtin_shuffle(a, b, picks);
#endif
}

INLINE real sum_lanes(vector lanes)
{
	UNROLLED
	for (int step = __builtin_ctz(LANES) - 1; step >= 0; step--)
		lanes += shuffle(lanes, lanes, lane_numbers() ^ (1 << step));
	return lanes[0];
}
