/* work STEPS [drift]: a chain of arithmetic. With drift, its length follows the time of day. */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

/* From one to two times the work, and back. */
#define DRIFT_PERIOD_SECONDS 3.0

int main(int argc, char **argv)
{
	double steps = argc > 1 ? strtod(argv[1], NULL) : 0;
	volatile uint64_t state = 1;
	uint64_t bits = state;
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	if (argc > 2)
		steps *= 1.5 + 0.5 * sin(2 * M_PI / DRIFT_PERIOD_SECONDS *
					 ((double)now.tv_sec + 1e-9 * (double)now.tv_nsec));
	for (uint64_t left = (uint64_t)steps; left > 0; left--)
		bits = (bits ^ (bits >> 7)) * 0x9e3779b97f4a7c15U;
	state = bits;
	return state == 0;
}
