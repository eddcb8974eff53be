/* A program that uses the tuned saxpy. The Makefile and CMakeLists.txt both build it. */
#include <stdio.h>

#include "saxpy_config.h"

#define N 65536

void saxpy(int n, float a, const float *x, float *y);

int main(void)
{
	static float x[N], y[N];

	x[N - 1] = 3;
	saxpy(N, 2, x, y);
	printf("%g, with BLOCK=%d AHEAD=%d\n", y[N - 1], BLOCK, AHEAD);
	return 0;
}
