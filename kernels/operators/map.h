/* Anything that finds each element by itself. */
#include "functions.h"

COMPUTE
{
	EACH_LANE {
		STATEMENTS(lane);
	}
}
