/* The softmax of each run. */
#include "runs.h"

COMPUTE
{
	float largest = -INFINITY, sum = 0;

	(void)lanes;
	REDUCE(float, largest, LARGER, OF(x, X));
	EACH_ELEMENT
		OF(y, Y) = exponential(OF(x, X) - largest);
	REDUCE(float, sum, PLUS, OF(y, Y));
	sum = 1 / sum;
	EACH_ELEMENT
		OF(y, Y) *= sum;
}
