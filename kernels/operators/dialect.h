/*
 * All that differs between devices. A body defines compute(), which does @lanes columns from
 * @column on, and this file calls it for every plane, row and column: in loops on a few threads, or
 * once from each work-item.
 */
#pragma once

#ifdef __OPENCL_VERSION__

#pragma OPENCL FP_CONTRACT OFF
#define IN_MEMORY global
#define FUNCTION __attribute__((always_inline)) static inline
#define UNROLLED
#define MULTIPLY_ADD(a, b, c) fma(a, b, c)
#define PARTIAL_SUMS 1
typedef long int64;
typedef ulong uint64;
#define LAUNCHED kernel
#define WORK_ITEM ((offset)get_global_id(0))

#elif defined(__CUDACC__)

#define IN_MEMORY
#define restrict __restrict__
#define FUNCTION static __device__ __forceinline__
#define UNROLLED _Pragma("unroll")
#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fc00000)
#define MULTIPLY_ADD(a, b, c) fmaf(a, b, c)
#define PARTIAL_SUMS 1
typedef long long int64;
typedef unsigned long long uint64;
#define LAUNCHED __global__
#define WORK_ITEM ((offset)blockIdx.x * blockDim.x + threadIdx.x)

#else

#define IN_MEMORY
#define FUNCTION __attribute__((always_inline, unused)) static inline
#define UNROLLED _Pragma("GCC unroll 16")
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
/* The compiler fuses nothing by itself, so a result does not depend on where a vector ends. */
#if defined(__FP_FAST_FMAF) || defined(__FMA__) || defined(__aarch64__)
#define MULTIPLY_ADD(a, b, c) __builtin_fmaf(a, b, c)
#else
#define MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#endif
/* A sum along memory is split in so many, which become the lanes of a few vectors. */
#define PARTIAL_SUMS 32
typedef long long int64;
typedef unsigned long long uint64;

#endif

typedef unsigned char boolean;
typedef OFFSET_TYPE offset;

#define COMPUTE                                                                 \
	FUNCTION void compute(PARAMETERS, __attribute__((unused)) offset plane, \
			      __attribute__((unused)) offset row,               \
			      __attribute__((unused)) offset column, const offset lanes)
#define EACH_LANE for (offset lane = 0; lane < lanes; lane++)

COMPUTE;

#ifdef WORK_ITEM

LAUNCHED void operate(PARAMETERS)
{
	offset item = WORK_ITEM;

	if (item < (offset)PLANES * ROWS * COLUMNS)
		compute(ARGUMENTS, item / COLUMNS / ROWS, item / COLUMNS % ROWS, item % COLUMNS, 1);
}

#else

#ifdef OPEN_SIZES_AT
/* In a compiled model, THREADS too may be known only when it runs. */
void autotune_run_parts(void (*function)(void *context, int part), void *context, int count);
#define run_parts(function, ...)                 \
	(THREADS == 1 ? function(__VA_ARGS__, 0) \
		      : autotune_run_parts(function, __VA_ARGS__, THREADS))
#else
#define SHAPE_POOL 1
#include "../common/parallel.h"
#endif

#define BLOCKS (COLUMNS / LANES)
#define FIRST(level, count) (SHARED_LEVEL == (level) ? (offset)(count)*part / THREADS : 0)
#define END(level, count) \
	(SHARED_LEVEL == (level) ? (offset)(count) * (part + 1) / THREADS : (count))

/* Not inlined, so that its pointers stay restricted. */
__attribute__((noinline)) static void compute_share(PARAMETERS, int part)
{
	for (offset plane = FIRST(0, PLANES); plane < END(0, PLANES); plane++) {
		for (offset row = FIRST(1, ROWS); row < END(1, ROWS); row++) {
			for (offset block = FIRST(2, BLOCKS); block < END(2, BLOCKS); block++)
				compute(ARGUMENTS, plane, row, block * LANES, LANES);
			if (COLUMNS % LANES && (SHARED_LEVEL != 2 || part == 0))
				compute(ARGUMENTS, plane, row, BLOCKS * LANES, COLUMNS % LANES);
		}
	}
}

static void compute_part(void *context, int part)
{
	void **pointers = context;

	compute_share(UNPACKED(pointers), part);
}

void operate(PARAMETERS)
{
	run_parts(compute_part, (const void *[]){ ARGUMENTS });
}

#endif
