/*
 * Vectors of VEC bytes of SHAPE_DTYPE, in GCC's and Clang's own notation. immintrin.h is not
 * included, since it would triple the time that a candidate takes to compile.
 */
#pragma once

#include <stddef.h>

#include "macros.h"

typedef float float32;
typedef double float64;
typedef SHAPE_DTYPE real;

/* It may lie at any element of an array. */
typedef real vector __attribute__((vector_size(VEC), aligned(sizeof(real)), may_alias));
typedef __typeof__(_Generic((real)0, float : 0, double : 0LL)) integer_as_wide;
typedef integer_as_wide vector_of_integers __attribute__((vector_size(VEC)));

enum {
	LANES = VEC / sizeof(real),
	LINE = 64 / sizeof(real), /* elements in a cache line */
};

#define INLINE static inline __attribute__((always_inline))

#define PRAGMA(text) _Pragma(#text)
#ifdef __clang__
#define UNROLLED PRAGMA(clang loop unroll(full))
#define UNROLLED_BY(count) PRAGMA(clang loop unroll_count(count) vectorize(disable))
#else
#define UNROLLED PRAGMA(GCC unroll 32)
#define UNROLLED_BY(count) PRAGMA(GCC unroll count)
#endif

INLINE vector_of_integers lane_numbers(void)
{
	vector_of_integers numbers = { 0 };

	UNROLLED
	for (int lane = 0; lane < LANES; lane++)
		numbers[lane] = lane;
	return numbers;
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

/* Interleaving the two halves of a square, log2(LANES) times over, transposes it. */
INLINE void transpose_square(const real *from, size_t from_stride, real *to, size_t to_stride)
{
	vector_of_integers low = (lane_numbers() >> 1) + (lane_numbers() & 1) * (int)LANES;
	vector rows[LANES], mixed[LANES];

	UNROLLED
	for (int i = 0; i < LANES; i++)
		rows[i] = *(const vector *)(from + i * from_stride);
	UNROLLED
	for (int step = 0; step < __builtin_ctz(LANES); step++) {
		UNROLLED
		for (int i = 0; i < LANES; i++)
			mixed[i] = shuffle(rows[i / 2], rows[i / 2 + LANES / 2],
					   low + i % 2 * (int)LANES / 2);
		UNROLLED
		for (int i = 0; i < LANES; i++)
			rows[i] = mixed[i];
	}
	UNROLLED
	for (int i = 0; i < LANES; i++)
		*(vector *)(to + i * to_stride) = rows[i];
}

/* @from has @rows of @columns. */
INLINE void transpose(const real *from, size_t from_stride, real *to, size_t to_stride, size_t rows,
		      size_t columns)
{
	size_t whole_rows = rows - rows % LANES, whole_columns = columns - columns % LANES;

	for (size_t i = 0; i < whole_rows; i += LANES)
		for (size_t j = 0; j < whole_columns; j += LANES)
			transpose_square(from + i * from_stride + j, from_stride,
					 to + j * to_stride + i, to_stride);
	for (size_t i = 0; i < rows; i++)
		for (size_t j = i < whole_rows ? whole_columns : 0; j < columns; j++)
			to[j * to_stride + i] = from[i * from_stride + j];
}
