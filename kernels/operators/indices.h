/* Indices that come from the data. */
#pragma once

#include "dialect.h"

/* A negative one counts from the end. A bad one is reported, and leads nowhere outside. */
FUNCTION offset checked(int64 index, offset size, IN_MEMORY int *fault)
{
	index += index < 0 ? size : 0;
	if (index >= 0 && index < size)
		return (offset)index;
	*fault = 1;
	return 0;
}

/* For INDEXED_AXES, whose indices start at "first". */
#define PLUS_PLACE(number, size, step) \
	+checked(indices[first + (number)*INDEX_STEP], size, fault) * (step)
