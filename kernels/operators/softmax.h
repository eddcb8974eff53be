/* The softmax of each run. */
#include "runs.h"

COMPUTE
{
	Y_TYPE largest = -INFINITY, sum = 0;

	(void)lanes;
	REDUCE(Y_TYPE, largest, LARGER, OF(x, X));
	EACH_ELEMENT
		OF(y, Y) = exponential(OF(x, X) - largest);
	REDUCE(Y_TYPE, sum, PLUS, OF(y, Y));
	sum = 1 / sum;
	EACH_ELEMENT
		OF(y, Y) *= sum;
}
