/* PADDED_AXES lists, for each axis with a margin, the position in x, its size and its stride. */
#include "dialect.h"

FUNCTION offset source_of(offset at, __attribute__((unused)) offset size)
{
#if defined(MODE_edge)
	return at < 0 ? 0 : at < size ? at : size - 1;
#elif defined(MODE_wrap)
	return (at % size + size) % size;
#elif defined(MODE_reflect)
	offset period = size > 1 ? 2 * size - 2 : 1;

	at = (at < 0 ? -at : at) % period;
	return at < size ? at : period - at;
#else
	return at;
#endif
}

#define AND_INSIDE(at, size, stride) &&(at) >= 0 && (at) < (size)
#define PLUS_OFFSET(at, size, stride) +source_of(at, size) * (stride)

COMPUTE
{
	EACH_LANE {
		offset from = X_AT(lane) PADDED_AXES(PLUS_OFFSET);

#ifdef MODE_constant
		y[Y_AT(lane)] = (1 PADDED_AXES(AND_INSIDE)) ? x[from] : filler[FILLER_AT(0)];
#else
		y[Y_AT(lane)] = x[from];
#endif
	}
}
