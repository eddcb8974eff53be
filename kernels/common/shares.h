/* How THREADS threads share out the work: along the one axis that SPLIT names. */
#pragma once

#include "vector.h"

struct range {
	size_t first, end;
};

enum split {
	SPLIT_ROWS,
	SPLIT_COLUMNS,
	SPLIT_BATCH,
};

INLINE struct range share(size_t count, enum split along, int part)
{
	if ((enum split)SPLIT != along)
		return (struct range){ 0, count };
	return (struct range){ count * part / THREADS, count * (part + 1) / THREADS };
}
