/* The arguments of qgemm and qconv2d, and of their references. Each is there only if it is needed.
 */
#pragma once

#include "../common/macros.h"

#define IS_INT8 DTYPE_IS(int8)
#define INPUT_IS(word) SAME_TYPE(SHAPE_INPUT, word)
#define OUTPUT_IS(word) SAME_TYPE(SHAPE_OUTPUT, word)

typedef signed char int8;
typedef unsigned char uint8;
typedef unsigned short bfloat16;
typedef int int32;
typedef float float32;

struct arrays {
	const SHAPE_INPUT *x;
	const SHAPE_DTYPE *weights;
	const float *bias, *residual;
	const uint8 *x_zero;
	const int8 *weight_zeros;
	const float *x_scale, *scales, *y_scale;
	const uint8 *y_zero;
	SHAPE_OUTPUT *y;
};

#define IF_0(...)
#define IF_1(...) __VA_ARGS__
#define IF(flag, ...) JOIN(IF_, flag)(__VA_ARGS__)

#if IS_INT8
#define HAS_X_ZERO 1
#else
#define HAS_X_ZERO 0
#endif
#if IS_INT8 && INPUT_IS(float32)
#define QUANTISES_X 1
#else
#define QUANTISES_X 0
#endif
#if IS_INT8 && !OUTPUT_IS(int32)
#define HAS_SCALES 1
#else
#define HAS_SCALES 0
#endif
#if OUTPUT_IS(uint8)
#define QUANTISES_Y 1
#else
#define QUANTISES_Y 0
#endif

/* clang-format off */
#define EACH_ARRAY(each)                                       \
	each(const SHAPE_INPUT, x)                             \
	each(const SHAPE_DTYPE, weights)                       \
	IF(SHAPE_BIAS, each(const float, bias))                \
	IF(SHAPE_RESIDUAL, each(const float, residual))        \
	IF(HAS_X_ZERO, each(const uint8, x_zero))              \
	IF(SHAPE_ASYMMETRIC, each(const int8, weight_zeros))   \
	IF(QUANTISES_X, each(const float, x_scale))            \
	IF(HAS_SCALES, each(const float, scales))              \
	IF(QUANTISES_Y, each(const float, y_scale))            \
	IF(QUANTISES_Y, each(const uint8, y_zero))             \
	each(SHAPE_OUTPUT, y)
/* clang-format on */

#define AS_PARAMETER(type, name) type *name,
#define AS_FIELD(type, name) .name = (name),
#define ARRAY_PARAMETERS EACH_ARRAY(AS_PARAMETER)
#define ARRAYS ((struct arrays){ EACH_ARRAY(AS_FIELD) })
