/* Slow enough that its job can be caught running. */
#include <unistd.h>

#ifndef MILLISECONDS
#define MILLISECONDS 100
#endif

void slow(int *y)
{
	usleep(1000 * MILLISECONDS);
	++*y;
}
