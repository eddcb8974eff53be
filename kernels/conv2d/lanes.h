/* What outliers.h needs of the CPU's vectors. */
#pragma once

#include "../common/vector.h"

INLINE vector in_each_lane(real value)
{
	return (vector){ 0 } + value;
}

INLINE vector absolute(vector values)
{
	return (vector)((vector_of_integers)values & ~(vector_of_integers)-in_each_lane(0));
}

/* Compilers make one instruction of this loop. */
INLINE vector lesser(vector a, vector b)
{
	vector least;

	for (int lane = 0; lane < LANES; lane++)
		least[lane] = SMALLER(a[lane], b[lane]);
	return least;
}

INLINE vector load_weights(const real *from)
{
	return *(const vector *)from;
}
