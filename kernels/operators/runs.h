/* Going along one run of LENGTH elements. The order of a sum is the same in every layout. */
#pragma once

#include "functions.h"

#define EACH_ELEMENT for (offset i = 0; i < LENGTH; i++)
#define OF(array, name) array[name##_AT(0) + name##_ALONG(i)]

#define PLUS(a, b) ((a) + (b))
#define LARGER(a, b) ((a) > (b) ? (a) : (b))

#define REDUCE_IN(count, type, result, combine, term)                          \
	do {                                                                   \
		type parts[count];                                             \
		offset start = 0;                                              \
                                                                               \
		for (offset p = 0; p < (count); p++)                           \
			parts[p] = result;                                     \
		for (; start + (count) <= LENGTH; start += (count))            \
			for (offset p = 0, i = start; p < (count); p++, i++)   \
				parts[p] = combine(parts[p], term);            \
		for (offset p = 0, i = start; p < LENGTH % (count); p++, i++)  \
			parts[p] = combine(parts[p], term);                    \
		UNROLLED                                                       \
		for (offset left = (count) / 2; left > 0; left /= 2)           \
			for (offset p = 0; p < left; p++)                      \
				parts[p] = combine(parts[p], parts[p + left]); \
		result = parts[0];                                             \
	} while (0)

/* Combines @term, an expression of i, into @result, which holds what changes nothing. */
#define REDUCE(type, result, combine, term)                                             \
	do {                                                                            \
		if (LENGTH < 2 * PARTIAL_SUMS)                                          \
			REDUCE_IN((PARTIAL_SUMS + 3) / 4, type, result, combine, term); \
		else                                                                    \
			REDUCE_IN(PARTIAL_SUMS, type, result, combine, term);           \
	} while (0)
