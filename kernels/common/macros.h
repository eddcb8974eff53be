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
#define ACTIVATION_IS(word) (JOIN(ACTIVATION_, SHAPE_ACTIVATION) == ACTIVATION_##word)
#define DTYPE_float16 1
#define DTYPE_bfloat16 2
#define DTYPE_float32 3
#define DTYPE_float64 4
#define DTYPE_IS(word) (JOIN(DTYPE_, SHAPE_DTYPE) == DTYPE_##word)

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
