/*
 * A vendor library's float32 GEMM, loaded so that several builds and settings can run side by side.
 */
#pragma once

#include "bench/kernels/product.h"

struct contestant {
	char name[96];
	void (*run)(const struct contestant *self, const struct product *product);
	void *function;
	void *state[6];
};

#define MAX_WAYS_PER_LIBRARY 3

/*
 * @spec is "NAME=PATH" or "NAME=PATH,VARIABLE=VALUE". Adds each way that the library offers for
 * this product, such as gemm and gemv, and returns how many.
 */
int blas_peer_load(const char *spec, const struct product *product, struct contestant *out,
		   struct error *err);
