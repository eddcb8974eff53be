/* Transposes a square matrix, tile by tile. It is bound by the caches. */
#include <stddef.h>

#ifndef ROWS
#define ROWS 32
#define COLUMNS 32
#define BY_COLUMN 0
#endif

static inline size_t least(size_t a, size_t b)
{
	return a < b ? a : b;
}

static void move_tile(size_t n, const float *x, float *y, size_t top, size_t left)
{
	size_t bottom = least(top + ROWS, n), right = least(left + COLUMNS, n);

	for (size_t outer = BY_COLUMN ? left : top; outer < (BY_COLUMN ? right : bottom); outer++)
		for (size_t inner = BY_COLUMN ? top : left; inner < (BY_COLUMN ? bottom : right);
		     inner++)
			y[BY_COLUMN ? outer * n + inner : inner * n + outer] =
				x[BY_COLUMN ? inner * n + outer : outer * n + inner];
}

void kernel(size_t n, const float *x, float *y)
{
	for (size_t top = 0; top < n; top += ROWS)
		for (size_t left = 0; left < n; left += COLUMNS)
			move_tile(n, x, y, top, left);
}
