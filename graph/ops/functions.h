/* The element-wise functions that formulas are made of. */
#pragma once

#include "graph/ir/array.h"

#define MAX_ARITY 8

/* A number in both forms, so that every function finds the one that it wants. */
struct scalar {
	double real;
	int64_t integer;
	bool is_real, is_unsigned;
};

struct scalar scalar_at(const struct array *array, int64_t index);
void scalar_store(const struct dtype *type, void *data, int64_t index, struct scalar value);
/* For two of one type. */
bool scalar_is_less(struct scalar a, struct scalar b);

struct function {
	size_t arity;
	const char *
		code; /* $0 is the first operand; kernels/operators/functions.h has what it calls */
	double cycles;
	/* The definitions, by the type of the result. One that cannot be needed is NULL. */
	double (*real)(const struct scalar *v);
	uint64_t (*integer)(const struct scalar *v); /* wraps around */

	/* The rest may be left out. This is the code where the result is an integer. */
	const char *integer_code;
	const char *double_code; /* where the first operand is a float64 */
	/* Other code, or NULL. Of the @operands, only those that are constant scalars have data. */
	const char *(*special_code)(const struct dtype *type, const struct array *operands);
	bool is_predicate;  /* it gives a bool, whatever it takes */
	bool jumps;	    /* the last bit of an operand can change the result by a whole step */
	unsigned amplifies; /* a bit for each operand whose change can grow, as near a pole */
};

/* Rounded to @type, or wrapped around. */
struct scalar function_value(const struct function *function, const struct dtype *type,
			     const struct scalar *operands);
/* For a result of @type. */
const char *function_code(const struct function *function, const struct dtype *type,
			  const struct array *operands);

/*
 * These define fn_NAME. Its definitions are expressions of the operands v[], and the remaining
 * arguments are its other fields, from the arity on.
 */
#define REAL_FUNCTION(name, value, ...)        \
	DEFINITION(double, real_##name, value) \
	const struct function fn_##name = { __VA_ARGS__, .real = real_##name }
#define INTEGER_FUNCTION(name, value, ...)          \
	DEFINITION(uint64_t, integer_##name, value) \
	const struct function fn_##name = { __VA_ARGS__, .integer = integer_##name }
#define NUMBER_FUNCTION(name, real_value, integer_value, ...) \
	DEFINITION(double, real_##name, real_value)           \
	INTEGER_FUNCTION(name, integer_value, __VA_ARGS__, .real = real_##name)
#define DEFINITION(type, name, value)            \
	static type name(const struct scalar *v) \
	{                                        \
		return (type)(value);            \
	}

/* From an integer, between floats, from a float to an integer, and to bool. */
extern const struct function fn_cast, fn_convert, fn_truncate, fn_nonzero;
extern const struct function fn_small_integer;		 /* a quicker fn_truncate, within int32 */
extern const struct function fn_quantize, fn_dequantize; /* x, zero, scale */
extern const struct function fn_flip_sign; /* between int8 and uint8, whose values are 128 higher */
extern const struct function fn_add, fn_sub, fn_mul, fn_div, fn_pow, fn_max, fn_min, fn_second;
/* With the sign of the divisor, and with that of the dividend. */
extern const struct function fn_modulo, fn_remainder;
extern const struct function fn_neg, fn_abs, fn_sign, fn_reciprocal, fn_floor, fn_ceil, fn_rint;
extern const struct function fn_equal, fn_less, fn_greater, fn_at_most, fn_at_least, fn_is_nan;
extern const struct function fn_is_inf; /* x, whether above 0 counts, whether below 0 does */
extern const struct function fn_not, fn_and, fn_or, fn_xor, fn_where;
extern const struct function fn_bit_not, fn_bit_and, fn_bit_or, fn_bit_xor, fn_shift_left,
	fn_shift_right;
extern const struct function fn_sqrt, fn_exp, fn_expm1, fn_log, fn_log1p, fn_log_add_exp, fn_erf,
	fn_sin, fn_cos, fn_tan, fn_asin, fn_acos, fn_atan, fn_sinh, fn_cosh, fn_tanh, fn_asinh,
	fn_acosh, fn_atanh;
/* After x, these take the attributes of ONNX's operators, in the order of the alphabet. */
extern const struct function fn_relu, fn_leaky_relu, fn_thresholded_relu, fn_shrink, fn_elu,
	fn_selu, fn_celu, fn_sigmoid, fn_swish, fn_hard_sigmoid, fn_hard_swish, fn_softplus,
	fn_softsign, fn_mish, fn_scaled_tanh, fn_gelu, fn_gelu_tanh;
extern const struct function fn_clip;	     /* x, low, high */
extern const struct function fn_scale_shift; /* x, scale, shift */
extern const struct function fn_batch_norm;  /* x, scale, shift, mean, variance, epsilon */
