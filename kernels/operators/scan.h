/* Each element of a run, combined with all those before it. */
#include "runs.h"

COMPUTE
{
	Y_TYPE total = IDENTITY;

	(void)lanes;
	EACH_ELEMENT
		OF(y, Y) = total = COMBINE(total, OF(x, X));
}
