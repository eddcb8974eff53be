/* For kernels in C, OpenCL and CUDA alike. */
#pragma once

#define SMALLER(a, b) ((a) < (b) ? (a) : (b))
#define LARGER(a, b) ((a) > (b) ? (a) : (b))
#define DIVIDE_UP(a, b) (((a) + (b)-1) / (b))
#define ROUND_UP(a, b) (DIVIDE_UP(a, b) * (b))
/* The size of the fewest pieces of at most @limit, made alike so that none is a sliver. */
#define EVENED(total, limit) DIVIDE_UP(total, DIVIDE_UP(total, limit))

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)

/* A word reaches the source bare, and the preprocessor can compare only numbers. */
#define ACTIVATION_none 1
#define ACTIVATION_relu 2
#define ACTIVATION_clip 3
#define ACTIVATION_gate 4
#define ACTIVATION_hard_sigmoid 5
#define ACTIVATION_hard_swish 6
#define ACTIVATION_sigmoid 7
#define ACTIVATION_silu 8
#define ACTIVATION_quick_gelu 9
#define ACTIVATION_gelu_tanh 10
#define ACTIVATION_gelu 11
#define ACTIVATION_IS(word) (JOIN(ACTIVATION_, SHAPE_ACTIVATION) == ACTIVATION_##word)
#define DTYPE_float16 1
#define DTYPE_bfloat16 2
#define DTYPE_float32 3
#define DTYPE_float64 4
#define DTYPE_int8 5
#define DTYPE_uint8 6
#define DTYPE_int32 7
#define SAME_TYPE(type, word) (JOIN(DTYPE_, type) == DTYPE_##word)
#define DTYPE_IS(word) SAME_TYPE(SHAPE_DTYPE, word)

/* In a compiled model, an entry may first get the sizes that its macros read. */
#ifndef SIZES_PARAMETER
#define SIZES_PARAMETER
#endif

/* An entry has these parameters only if its shape asks for them. */
#ifdef __OPENCL_VERSION__
#define IN_MEMORY global
#else
#define IN_MEMORY
#endif
#if SHAPE_BIAS
#define BIAS_PARAMETER IN_MEMORY const real *bias,
#define BIAS_ARGUMENT bias,
#define BIAS bias
#else
#define BIAS_PARAMETER
#define BIAS_ARGUMENT
#define BIAS 0
#endif
#if SHAPE_RESIDUAL
#define RESIDUAL_PARAMETER IN_MEMORY const real *residual,
#define RESIDUAL_ARGUMENT residual,
#define RESIDUAL residual
#else
#define RESIDUAL_PARAMETER
#define RESIDUAL_ARGUMENT
#define RESIDUAL 0
#endif
#define ADDENDS BIAS_ARGUMENT RESIDUAL_ARGUMENT
