/* The elements in memory ("real"), the type that they are summed in ("sum"), and runs of either. */
#pragma once

#include "macros.h"

/* No config uses all that is here. */
#pragma nv_diag_suppress declared_but_not_referenced

#define METHOD __device__ __forceinline__
#define INLINE static METHOD
#define UNROLLED _Pragma("unroll")

/* The most that one instruction loads or stores. */
#define VECTOR_BYTES 16

/* Our own, since the toolkit's headers would take longer to compile than the kernel does. */
struct float16 {
	unsigned short bits;
};
struct bfloat16 {
	unsigned short bits;
};
typedef float float32;
typedef double float64;
typedef SHAPE_DTYPE real;

#if DTYPE_IS(float64)
typedef double sum;
#else
typedef float sum;
#endif

INLINE sum widened(sum value)
{
	return value;
}

INLINE void narrow(sum value, sum *out)
{
	*out = value;
}

#if DTYPE_IS(float16)

#define PTX_TYPE "f16"

INLINE sum widened(real value)
{
	sum wide;

	asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(value.bits));
	return wide;
}

INLINE void narrow(sum value, real *out)
{
	asm("cvt.rn.f16.f32 %0, %1;" : "=h"(out->bits) : "f"(value));
}

#elif DTYPE_IS(bfloat16)

#define PTX_TYPE "bf16"

INLINE sum widened(real value)
{
	return __uint_as_float((unsigned)value.bits << 16);
}

INLINE void narrow(sum value, real *out)
{
#if __CUDA_ARCH__ >= 800
	asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(out->bits) : "f"(value));
#else
	unsigned bits = __float_as_uint(value);

	out->bits = isnan(value) ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
#endif
}

#endif

/* Neighbouring elements that move together. */
template <class element, int LENGTH>
struct alignas(SMALLER(LENGTH * sizeof(element), VECTOR_BYTES)) run {
	element at[LENGTH];
};

template <int LENGTH, class element> INLINE run<element, LENGTH> load_run(const element *from)
{
	return *(const run<element, LENGTH> *)from;
}

template <class element, int LENGTH> INLINE void store_run(run<element, LENGTH> values, element *to)
{
	*(run<element, LENGTH> *)to = values;
}

/* The longest run, up to @most, that divides each of the sizes that are or-ed into @sizes. */
__host__ __device__ constexpr int longest_run(long long sizes,
					      int most = VECTOR_BYTES / sizeof(real))
{
	return (int)((sizes | most) & -(sizes | most));
}
