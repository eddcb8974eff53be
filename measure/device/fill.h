/* The random fill, as the host sees it. */
#pragma once

#include "task/workload/argument.h"

typedef uint64_t fill_word;
#define FILL_FUNCTION static inline
#define FILL_GLOBAL
#define FILL_CLZ(word) __builtin_clzll(word)
#include "measure/device/fill_element.h"

static inline struct fill fill_of(const struct dtype *type, struct value_grid grid, size_t count,
				  uint64_t seed)
{
	bool is_float = type->class == DTYPE_FLOAT;

	return (struct fill){
		.seed = seed,
		.count = count,
		.bits = type->bits,
		.first = (fill_word)grid.first,
		.span = grid.count,
		.digits = is_float ? type->digits : 0,
		.exponent =
			is_float ? (fill_word)grid.scale + (fill_word)dtype_max_exponent(type) : 0,
		.skips_zero = grid.skips_zero,
	};
}
