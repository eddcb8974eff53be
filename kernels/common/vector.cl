/* The element type, and vectors of VW of them. */
#pragma once

#include "macros.h"

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#ifdef __clang__
#pragma clang diagnostic ignored "-Wconstant-logical-operand"
#endif

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("unroll")
#define KERNEL kernel __attribute__((reqd_work_group_size(WX, WY, 1)))

#define TYPE_float32 float
#define TYPE_float64 double
#define REAL JOIN(TYPE_, SHAPE_DTYPE)

typedef REAL real;
#if VW == 1
typedef real vector;
#define load_vector(from) (*(from))
#define store_vector(value, to) (*(to) = (value))
#else
typedef JOIN(REAL, VW) vector;
#define load_vector(from) JOIN(vload, VW)(0, from)
#define store_vector(value, to) JOIN(vstore, VW)(value, 0, to)
#endif

/* The part of a vector that may be read or written. */
struct lanes {
	int first, end;
};

/* Those of the vector at @column that lie from @first to @end. One of them must. */
INLINE struct lanes lanes_within(long column, long first, long end)
{
	struct lanes lanes = { 0, VW };

	if (end % VW) {
		lanes.first = (int)LARGER(first - column, 0);
		lanes.end = (int)SMALLER(end - column, VW);
	}
	return lanes;
}

/* The other lanes are zero. */
INLINE vector load_lanes(global const real *from, struct lanes lanes)
{
	real values[VW];

	if (lanes.end - lanes.first == VW)
		return load_vector(from);
	store_vector((vector)0, values);
	for (int lane = lanes.first; lane < lanes.end; lane++)
		values[lane] = from[lane];
	return load_vector(values);
}

INLINE void store_lanes(vector value, global real *to, struct lanes lanes)
{
	real values[VW];

	if (lanes.end - lanes.first == VW) {
		store_vector(value, to);
		return;
	}
	store_vector(value, values);
	for (int lane = lanes.first; lane < lanes.end; lane++)
		to[lane] = values[lane];
}
