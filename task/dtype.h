/* The element types of kernel arguments. */
#pragma once

#include "base/error.h"

enum dtype_class {
	DTYPE_SIGNED,
	DTYPE_UNSIGNED,
	DTYPE_FLOAT,
};

struct dtype {
	const char *name;
	const char *scalar; /* its C type when passed by value, or NULL if it has none */
	enum dtype_class class;
	unsigned bits;	 /* in memory; two 4-bit elements share a byte, the first in the low half */
	unsigned digits; /* bits of magnitude, or of a float's significand */
	double tolerance; /* the default when outputs are compared */
};

/* NULL, with ERR_INPUT set, for an unknown name. */
const struct dtype *dtype_find(const char *name, struct error *err);

static inline size_t dtype_bytes(const struct dtype *type, size_t count)
{
	return (count * type->bits + 7) / 8;
}

/* Element @index of an array, as its raw bits. */
uint64_t dtype_load(const struct dtype *type, const void *array, size_t index);
void dtype_store(const struct dtype *type, void *array, size_t index, uint64_t bits);

double dtype_decode(const struct dtype *type, uint64_t bits);
static inline double dtype_value(const struct dtype *type, const void *array, size_t index)
{
	/* The check reads large buffers dozens of times, and most are of this type. */
	if (type->class == DTYPE_FLOAT && type->bits == 32)
		return ((const float *)array)[index];
	return dtype_decode(type, dtype_load(type, array, index));
}

/* The same for so many elements from @first on, and several times as fast. */
#define DTYPE_RUN 256
void dtype_decode_run(const struct dtype *type, const void *array, size_t first,
		      double out[DTYPE_RUN]);
/* The bits of the float nearest to @number. */
uint64_t dtype_encode_float(const struct dtype *type, double number);
/* Stores the float nearest to @number as element @index. */
static inline void dtype_set_float(const struct dtype *type, void *array, size_t index,
				   double number)
{
	if (type->bits == 32)
		((float *)array)[index] = (float)number;
	else
		dtype_store(type, array, index, dtype_encode_float(type, number));
}

static inline double dtype_round(const struct dtype *type, double number)
{
	return type->bits == 32 ? (float)number
				: dtype_decode(type, dtype_encode_float(type, number));
}

bool dtype_holds_integer(const struct dtype *type, int64_t integer);

/* Of a float: its largest exponent, which is also its bias. */
static inline int dtype_max_exponent(const struct dtype *type)
{
	return (1 << (type->bits - type->digits - 1)) - 1;
}
