/*
 * One test source for every back end. Its kernels are written once, as a single work-item:
 *
 *     KERNEL void candidate(GLOBAL float *y) { spin(P); y[0] = 1; }
 *
 * BREAK_MEMORY() writes where nothing is mapped, and spin(N) takes about N milliseconds. Other
 * functions start with HELPER. Along with OpenCL's tests, NVRTC compiles each kernel's CUDA form.
 */
#pragma once

#include "tests/support/harness.h"

/*
 * Runs @tests once for each back end that needs no GPU, and returns the count of failures. With
 * TEST_BACKEND set, it runs them on that one alone, and ends the program.
 */
int run_on_every_backend(const struct CMUnitTest *tests, size_t count);

const char *current_backend(void);
/* As write_task(). @reference is plain C that defines reference(), or NULL. */
void write_portable_task(const char *name, const char *fields, const char *kernel,
			 const char *reference);
