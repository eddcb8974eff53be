/* Transposing, a square of LANES by LANES elements at a time. */
#pragma once

#include "vector.h"

/*
 * Interleaving the two halves of a square, log2(LANES) times over, transposes it. Unrolled, that
 * stays in registers, but takes as long to compile as a product does. Weights are packed only once.
 */
#ifdef PACKS_ONCE
#define ACROSS_SQUARE UNROLLED_BY(1)
#else
#define ACROSS_SQUARE UNROLLED
#endif

INLINE void interleave_halves(const vector *rows, vector *mixed)
{
	vector_of_integers low = (lane_numbers() >> 1) + (lane_numbers() & 1) * (int)LANES;

	ACROSS_SQUARE
	for (int i = 0; i < LANES / 2; i++) {
		mixed[2 * i] = shuffle(rows[i], rows[i + LANES / 2], low);
		mixed[2 * i + 1] = shuffle(rows[i], rows[i + LANES / 2], low + (int)LANES / 2);
	}
}

/* Takes the first square. Returns the one that has the result. */
INLINE const vector *transposed(vector squares[2][LANES])
{
	const int steps = __builtin_ctz(LANES);

	ACROSS_SQUARE
	for (int step = 0; step < steps; step++)
		interleave_halves(squares[step % 2], squares[1 - step % 2]);
	return squares[steps % 2];
}

INLINE void transpose_square(const real *from, size_t from_stride, real *to, size_t to_stride)
{
	vector squares[2][LANES];
	const vector *columns;

	ACROSS_SQUARE
	for (int i = 0; i < LANES; i++)
		squares[0][i] = *(const vector *)(from + i * from_stride);
	columns = transposed(squares);
	ACROSS_SQUARE
	for (int i = 0; i < LANES; i++)
		*(vector *)(to + i * to_stride) = columns[i];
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
