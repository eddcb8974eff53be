/* The innermost loop: a tile of C stays in registers while outer products are added to it. */
#pragma once

/* All constants, so that each use becomes its own straight code. */
struct tile_form {
	int rows, vectors;
	int last_lanes;	      /* of C's last vector */
	size_t a_row, a_step; /* A(i, p) is a[i * a_row + p * a_step] */
	size_t b_step;	      /* and B(p, j) is b[p * b_step + j] */
	int b_is_padded;      /* so its last vector may be loaded whole */
	int copies_b;	      /* to a packed panel, for the tiles below */
	size_t b_ahead;	      /* how far ahead to prefetch B, in elements; 0 for not at all */
	size_t c_row;
	size_t fetch_lines; /* of later work to bring into L2 with each step along k */
};

INLINE int lanes_in(const struct tile_form form, int column)
{
	return column == form.vectors - 1 ? form.last_lanes : LANES;
}

INLINE void add_outer_product(const struct tile_form form, vector sums[MR][NV], const real *a,
			      const real *b, real *b_copy)
{
	vector row[NV];

	UNROLLED
	for (int j = 0; j < form.vectors; j++) {
		if (form.b_ahead > 0 && j * LANES % LINE == 0)
			__builtin_prefetch(b + form.b_ahead + j * LANES);
		row[j] = load_lanes(b + j * LANES, form.b_is_padded ? LANES : lanes_in(form, j));
		if (form.copies_b)
			*(vector *)(b_copy + j * LANES) = row[j];
	}
	UNROLLED
	for (int i = 0; i < form.rows; i++) {
		UNROLLED
		for (int j = 0; j < form.vectors; j++)
			sums[i][j] += a[i * form.a_row] * row[j];
	}
}

/* Unless it @adds, it does not read C, which may hold anything. */
INLINE void multiply_tile(const struct tile_form form, size_t depth, const real *restrict a,
			  const real *restrict b, real *restrict b_copy, real *restrict c,
			  const real *later, int adds)
{
	vector sums[MR][NV];

	UNROLLED
	for (int i = 0; i < form.rows; i++) {
		UNROLLED
		for (int j = 0; j < form.vectors; j++) {
			sums[i][j] = (vector){ 0 };
			if (PREFETCH_C && j * LANES % LINE == 0)
				__builtin_prefetch(c + i * form.c_row + j * LANES);
		}
	}
	if (depth == 0)
		__builtin_unreachable();
	UNROLLED_BY(KU)
	for (size_t p = 0; p < depth; p++) {
		UNROLLED
		for (size_t line = 0; line < form.fetch_lines; line++)
			__builtin_prefetch(later + (p * form.fetch_lines + line) * LINE, 0, 2);
		add_outer_product(form, sums, a + p * form.a_step, b + p * form.b_step,
				  form.copies_b ? b_copy + p * NV * LANES : NULL);
	}
	if (adds) {
		UNROLLED
		for (int i = 0; i < form.rows; i++) {
			UNROLLED
			for (int j = 0; j < form.vectors; j++)
				sums[i][j] += load_lanes(c + i * form.c_row + j * LANES,
							 lanes_in(form, j));
		}
	}
	UNROLLED
	for (int i = 0; i < form.rows; i++) {
		UNROLLED
		for (int j = 0; j < form.vectors; j++)
			store_lanes(c + i * form.c_row + j * LANES, sums[i][j], lanes_in(form, j));
	}
}
