/* CLBlast, loaded at run time, so that the races build without it and can hold several copies. */
#pragma once

#include "bench/kernels/opencl_bench.h"

enum {
	CLBLAST_SINGLE = 32,
	CLBLAST_ROW_MAJOR = 101,
	CLBLAST_NO_TRANSPOSE = 111,
	CLBLAST_CROSS_CORRELATION = 151,
};

/* The channels; then the image, the filter, the padding, the stride and the dilation, as pairs. */
#define CLBLAST_GEOMETRY \
	size_t, size_t, size_t, size_t, size_t, size_t, size_t, size_t, size_t, size_t, size_t

/* After each buffer comes an offset, and for a matrix the distance between its rows. */
struct clblast {
	int (*gemm)(int layout, int trans_a, int trans_b, size_t m, size_t n, size_t k, float alpha,
		    cl_mem a, size_t, size_t, cl_mem b, size_t, size_t, float beta, cl_mem c,
		    size_t, size_t, cl_command_queue *, cl_event *, cl_mem scratch);
	int (*gemm_scratch_bytes)(int layout, int trans_a, int trans_b, size_t m, size_t n,
				  size_t k, size_t, size_t, size_t, size_t, size_t, size_t,
				  cl_command_queue *, size_t *bytes);
	int (*im2col)(int mode, CLBLAST_GEOMETRY, cl_mem image, size_t, cl_mem columns, size_t,
		      cl_command_queue *, cl_event *);
	int (*convgemm)(int mode, CLBLAST_GEOMETRY, size_t filters, size_t batch, cl_mem image,
			size_t, cl_mem weights, size_t, cl_mem result, size_t, cl_command_queue *,
			cl_event *);
};

/* Row-major C = A * B, where each matrix starts so many floats into its buffer. */
struct device_product {
	size_t m, n, k;
	cl_mem a, b, c;
	size_t a_offset, b_offset, c_offset;
};

/* A copy of its own. @parameters is NULL, or "Kernel:NAME=VALUE,...;Kernel:...", and is cut up. */
int clblast_load(struct clblast *clblast, const struct bench *bench, char *parameters,
		 struct error *err);
/* Made beforehand, so that CLBlast does not allocate while it is timed. */
cl_mem clblast_scratch(const struct clblast *clblast, struct bench *bench,
		       const struct device_product *product);
void clblast_multiply(const struct clblast *clblast, struct bench *bench,
		      const struct device_product *product, cl_mem scratch);
