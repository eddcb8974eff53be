/* The square patches that Winograd's method cuts y into, for every back end. */
#pragma once

/* Its first pixel in y. */
struct patch {
	offset image, row, column;
};

INLINE struct patch patch_of(offset number)
{
	struct patch patch = { number / (PATCH_ROWS * PATCH_COLUMNS),
			       number / PATCH_COLUMNS % PATCH_ROWS * PATCH,
			       number % PATCH_COLUMNS * PATCH };

	return patch;
}

/* The last patches may reach beyond y. */
INLINE int has_output(struct patch patch, int i, int j)
{
	return (OUT_H % PATCH == 0 || patch.row + i < OUT_H) &&
	       (OUT_W % PATCH == 0 || patch.column + j < OUT_W);
}

INLINE offset output_at(struct patch patch, int i, int j)
{
	return OUT_PIXEL(patch.image, patch.row + i, patch.column + j);
}

/* Of the SIDE x SIDE pixels under a patch. The others are padding. */
INLINE int has_input(struct patch patch, int i, int j)
{
	offset row = IN_ROW(patch.row, i), column = IN_COLUMN(patch.column, j);

	return row >= 0 && row < IN_H && column >= 0 && column < IN_W;
}

INLINE offset input_at(struct patch patch, int i, int j)
{
	return IN_PIXEL(patch.image, IN_ROW(patch.row, i), IN_COLUMN(patch.column, j));
}
