/* What the GEMM races share. */
#pragma once

#include "base/error.h"
#include "base/random.h"

/* Row-major C = A * B. */
struct product {
	int64_t m, n, k;
	const float *a, *b;
	float *c;
	double rounding; /* the relative error that a narrower type of C adds */
};

/* Values in [-1, 1), on a page's boundary. NULL if memory ran out. */
float *random_matrix(int64_t count, struct random *random);
/* Checks a sample of C, and its last element, in double precision. */
bool product_is_right(const struct product *product);

/* A library keeps its settings in globals, so each setting needs a copy of its own. */
int library_load_copy(const char *name, void **library, struct error *err);
