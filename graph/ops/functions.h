/* The element-wise functions that formulas are made of. */
#pragma once

#include "graph/ir/array.h"

#define MAX_ARITY 8

/* A number in both forms, so that every function finds the one that it wants. */
struct scalar {
	double real;
	int64_t integer;
	bool is_real;
};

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
	/* Other code, or NULL. Of the @operands, only those that are constant scalars have data. */
	const char *(*special_code)(const struct dtype *type, const struct array *operands);
	bool jumps;	    /* the last bit of an operand can change the result by a whole step */
	unsigned amplifies; /* a bit for each operand whose change can grow, as near a pole */
};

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

/* A cast to bool is fn_nonzero, and one from a float to an integer is fn_truncate. */
extern const struct function fn_cast, fn_nonzero, fn_truncate;
extern const struct function fn_add, fn_sub, fn_mul, fn_div, fn_pow, fn_equal, fn_where;
/* With the sign of the divisor, and with that of the dividend. */
extern const struct function fn_modulo, fn_remainder;
extern const struct function fn_relu, fn_sqrt, fn_erf, fn_tanh, fn_sigmoid, fn_gelu, fn_gelu_tanh;
extern const struct function fn_clip;	     /* x, low, high */
extern const struct function fn_scale_shift; /* x, scale, shift */
extern const struct function fn_batch_norm;  /* x, scale, shift, mean, variance, epsilon */
