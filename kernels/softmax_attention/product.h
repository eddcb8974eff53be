/*
 * Both of attention's products. The right factor and the result are panels, with a query in each
 * lane. The left factor is read an element at a time, so k and v need no packing.
 */
#pragma once

#include "../common/steps.h"
#include "layer.h"

#define NR ((offset)NV * LANES)
/* Of a tile that is one vector wide. A result needs so many spare rows. */
#define NARROW_ROWS 8

/* Element (i, p) is start[i * row_step + p * step]. */
struct factor {
	const real *start;
	offset row_step, step, rows, depth;
};

/* c = c * @kept + a * b, or without @kept just a * b. The last tile repeats a's last row. */
INLINE void multiply_in_tiles(int rows, int vectors, const struct factor *a, const real *b,
			      const vector *kept, real *c)
{
	UNROLLED_BY(1)
	for (offset first = 0; first < a->rows; first += rows, c += rows * NR) {
		const real *of_a[NARROW_ROWS];
		vector sums[NARROW_ROWS][NV], row[NV];

		UNROLLED
		for (int i = 0; i < rows; i++) {
			of_a[i] = a->start + SMALLER(first + i, a->rows - 1) * a->row_step;
			UNROLLED
			for (int j = 0; j < vectors; j++)
				sums[i][j] = (vector){ 0 };
		}
		UNROLLED_BY(KU)
		for (offset p = 0, at = 0; p < a->depth; p++, at += a->step) {
			UNROLLED
			for (int j = 0; j < vectors; j++)
				row[j] = ((const vector *)(b + p * NR))[j];
			UNROLLED
			for (int i = 0; i < rows * vectors; i++)
				sums[i / vectors][i % vectors] +=
					of_a[i / vectors][at] * row[i % vectors];
			UNROLLED
			for (int j = 0; j < vectors; j++)
				end_step(row[j]);
		}
		if (kept) {
			UNROLLED
			for (int i = 0; i < rows * vectors; i++)
				sums[i / vectors][i % vectors] +=
					((vector *)(c + i / vectors * NR))[i % vectors] *
					kept[i % vectors];
		}
		UNROLLED
		for (int i = 0; i < rows * vectors; i++)
			((vector *)(c + i / vectors * NR))[i % vectors] =
				sums[i / vectors][i % vectors];
	}
}

/* A function each, since compilers spill the sums when several share one. */
__attribute__((noinline)) static void multiply_wide(struct factor a, const real *b,
						    const vector *kept, real *c)
{
	multiply_in_tiles(MR, NV, &a, b, kept, c);
}

__attribute__((noinline)) static void multiply_narrow(struct factor a, const real *b,
						      const vector *kept, real *c)
{
	multiply_in_tiles(NARROW_ROWS, 1, &a, b, kept, c);
}
