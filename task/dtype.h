/* The element types of kernels' arguments and of models' tensors. Each is a row in dtype.c. */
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
	/* Its name in kernels/operators/dialect.h, or NULL if models cannot compute with it. */
	const char *device_type;
	const char *numpy_code; /* without the byte order; NULL if NumPy lacks the type */
	int onnx_code;

	enum dtype_class class;
	unsigned bits;	 /* in memory; two 4-bit elements share a byte, the first in the low half */
	unsigned digits; /* bits of magnitude, or of a float's significand */
	double tolerance; /* the default when outputs are compared */
	double (*decode)(const struct dtype *type, uint64_t bits);
	/* A float rounds to the nearest. An integer goes through integer_of_real(), and wraps. */
	uint64_t (*encode)(const struct dtype *type, double number);
};

/* Positions in the table. A further type needs one only if some code names it. */
enum dtype_id {
	DTYPE_BOOL,
	DTYPE_INT4,
	DTYPE_INT8,
	DTYPE_INT16,
	DTYPE_INT32,
	DTYPE_INT64,
	DTYPE_UINT4,
	DTYPE_UINT8,
	DTYPE_UINT16,
	DTYPE_UINT32,
	DTYPE_UINT64,
	DTYPE_FLOAT16,
	DTYPE_BFLOAT16,
	DTYPE_FLOAT32,
	DTYPE_FLOAT64,
};

extern const struct dtype dtypes[];

/* NULL, with ERR_INPUT set, for an unknown name. */
const struct dtype *dtype_find(const char *name, struct error *err);
/* NULL for a code that no row has. */
const struct dtype *dtype_of_onnx(int64_t code);
const struct dtype *dtype_of_numpy(const char *code);

/* The C type of an array's items. Where C lacks the type, an unsigned one holds its bits. */
static inline const char *dtype_c_type(const struct dtype *type)
{
	return type->scalar ? type->scalar : type->bits == 16 ? "unsigned short" : "unsigned char";
}

static inline size_t dtype_bytes(const struct dtype *type, size_t count)
{
	return (count * type->bits + 7) / 8;
}

/* Element @index of an array, as its raw bits. The array need not be aligned. */
uint64_t dtype_load(const struct dtype *type, const void *array, size_t index);
void dtype_store(const struct dtype *type, void *array, size_t index, uint64_t bits);

/* The value of an integer's raw bits. Unlike a double, it is exact. */
static inline int64_t dtype_widen(const struct dtype *type, uint64_t bits)
{
	unsigned unused = 64 - type->bits;

	return type->class == DTYPE_SIGNED ? (int64_t)(bits << unused) >> unused
					   : (int64_t)(bits << unused >> unused);
}

static inline double dtype_decode(const struct dtype *type, uint64_t bits)
{
	return type->decode(type, bits);
}

static inline double dtype_value(const struct dtype *type, const void *array, size_t index)
{
	/* The check reads large buffers dozens of times, and most are of this type. */
	if (type == &dtypes[DTYPE_FLOAT32])
		return ((const float *)array)[index];
	return dtype_decode(type, dtype_load(type, array, index));
}

/* The same for so many elements from @first on, and several times as fast. */
#define DTYPE_RUN 256
void dtype_decode_run(const struct dtype *type, const void *array, size_t first,
		      double out[DTYPE_RUN]);

/* The bits of the float nearest to @number. */
static inline uint64_t dtype_encode_float(const struct dtype *type, double number)
{
	return type->encode(type, number);
}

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
/* Rounds towards zero and saturates. NaN gives 0. */
int64_t integer_of_real(double real);

/* Of a float: its largest exponent, which is also its bias. */
static inline int dtype_max_exponent(const struct dtype *type)
{
	return (1 << (type->bits - type->digits - 1)) - 1;
}
