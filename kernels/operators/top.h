/* The positions of each run's KEPT best elements, by a heap in y whose root is the worst so far. */
#include "runs.h"

#define VALUE(i) x[X_AT(0) + X_ALONG((offset)(i))]
#define HEAP(i) y[Y_AT(0) + Y_ALONG(i)]
#define IS_BETTER(a, b) is_better(VALUE(a), a, VALUE(b), b)

/* NaN is the largest. */
FUNCTION int is_larger(X_TYPE a, X_TYPE b)
{
	return a > b || (a != a && b == b);
}

FUNCTION int is_better(X_TYPE a, int64 a_at, X_TYPE b, int64 b_at)
{
	if (is_larger(a, b) || is_larger(b, a))
		return is_larger(a, b) != WANTS_SMALLEST;
	return (a_at < b_at) != LAST_WINS;
}

/* Puts @item at @hole or below it, in a heap of @count. */
FUNCTION void sift(PARAMETERS, __attribute__((unused)) offset plane,
		   __attribute__((unused)) offset row, __attribute__((unused)) offset column,
		   int64 item, offset hole, offset count)
{
	for (offset child; (child = 2 * hole + 1) < count; hole = child) {
		child += child + 1 < count && IS_BETTER(HEAP(child), HEAP(child + 1));
		if (IS_BETTER(HEAP(child), item))
			break;
		HEAP(hole) = HEAP(child);
	}
	HEAP(hole) = item;
}

#define SIFT(item, hole, count) sift(ARGUMENTS, plane, row, column, item, hole, count)

COMPUTE
{
	(void)lanes;
	for (offset i = KEPT; i-- > 0;)
		SIFT(i, i, KEPT);
	for (offset i = KEPT; i < LENGTH; i++)
		if (IS_BETTER(i, HEAP(0)))
			SIFT(i, 0, KEPT);
	for (offset count = KEPT - 1; count > 0; count--) {
		int64 worst = HEAP(0);

		SIFT(HEAP(count), 0, count);
		HEAP(count) = worst;
	}
}
