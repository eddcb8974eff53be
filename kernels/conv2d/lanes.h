/* What outliers.h needs of the CPU's vectors. */
#pragma once

#include "../common/vector.h"

INLINE vector absolute(vector values)
{
	return (vector)((vector_of_integers)values & ~(vector_of_integers)-in_each_lane(0));
}

INLINE vector lesser(vector a, vector b)
{
	return at_most(b, a);
}

INLINE vector load_weights(const real *from)
{
	return *(const vector *)from;
}
