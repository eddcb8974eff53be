/* Dense, row-major arrays on the host, and the arithmetic of their shapes. */
#pragma once

#include "base/arena.h"
#include "base/text.h"
#include "task/dtype.h"

#define MAX_RANK 12
/* Sizes, their products and the sums of a few then fit 64 bits with room to spare. */
#define MAX_COUNT ((int64_t)1 << 36)

#define FLOAT16 (&dtypes[DTYPE_FLOAT16])
#define BFLOAT16 (&dtypes[DTYPE_BFLOAT16])
#define FLOAT32 (&dtypes[DTYPE_FLOAT32])
#define FLOAT64 (&dtypes[DTYPE_FLOAT64])
#define INT8 (&dtypes[DTYPE_INT8])
#define UINT8 (&dtypes[DTYPE_UINT8])
#define INT32 (&dtypes[DTYPE_INT32])
#define INT64 (&dtypes[DTYPE_INT64])
#define BOOLEAN (&dtypes[DTYPE_BOOL])

/* A tensor's shape. "Shape" alone means a workload's. */
struct extent {
	size_t rank;
	int64_t dims[MAX_RANK];
};

struct array {
	const struct dtype *type;
	struct extent extent;
	const void *data; /* need not be aligned */
};

/* An array's elements are whole bytes. */
static inline size_t element_bytes(const struct dtype *type)
{
	return type->bits / 8;
}

static inline bool is_real(const struct dtype *type)
{
	return type->class == DTYPE_FLOAT;
}

/* Such floats are only stored and moved. Arithmetic on them is done in float32. */
static inline bool is_half(const struct dtype *type)
{
	return is_real(type) && type->bits == 16;
}

/* The highest or the lowest value of an integer type, as store_integer() takes it. */
static inline int64_t integer_extreme(const struct dtype *type, bool is_highest)
{
	uint64_t highest = UINT64_MAX >> (64 - type->digits);

	return (int64_t)(is_highest ? highest : type->class == DTYPE_SIGNED ? ~highest : 0);
}

/* ERR_INPUT if a size is negative, or if there are over MAX_COUNT elements. */
int extent_check(const struct extent *extent, struct error *err);
/* The product of the sizes from axis @first up to @end. */
int64_t extent_span(const struct extent *extent, size_t first, size_t end);
bool extent_equal(const struct extent *a, const struct extent *b);
/* Widens @extent so that @other broadcasts to it. False if they do not agree. */
bool extent_broadcast(struct extent *extent, const struct extent *other);
bool extent_broadcasts_to(const struct extent *extent, const struct extent *whole);

static inline int64_t extent_count(const struct extent *extent)
{
	return extent_span(extent, 0, extent->rank);
}

struct extent_text {
	char string[MAX_RANK * 22 + 16];
};

/* Such as "[1,3,224,224]", and "float32[1,3,224,224]". */
struct extent_text extent_format(const struct extent *extent);
struct extent_text array_format(const struct dtype *type, const struct extent *extent);

/* Strides count elements. Those of an axis of size 1 mean nothing. */
struct strides {
	int64_t of[MAX_RANK];
};

struct strides strides_row_major(const struct extent *extent);
/* Dense too, but with axis 1 innermost. */
struct strides strides_channels_last(const struct extent *extent);
/* For walking over @whole, to which @extent broadcasts. */
struct strides strides_broadcast(const struct extent *extent, const struct strides *strides,
				 const struct extent *whole);
bool strides_equal(const struct extent *extent, const struct strides *a, const struct strides *b);
/* The strides at which the same elements have the shape @to. False if there are none. */
bool strides_reshape(const struct extent *from, const struct strides *strides,
		     const struct extent *to, struct strides *out);
/* The axes of over one element, by their strides, the largest first. Returns how many. */
size_t axes_in_memory_order(const struct extent *extent, const struct strides *strides,
			    size_t *axes);

/* Moves the coordinates @at on by one element, in row-major order. */
static inline void index_advance(int64_t *at, const struct extent *extent)
{
	for (size_t axis = extent->rank; axis-- > 0 && ++at[axis] == extent->dims[axis];)
		at[axis] = 0;
}

static inline int64_t index_offset(const int64_t *at, size_t rank, const struct strides *strides)
{
	int64_t offset = 0;

	for (size_t axis = 0; axis < rank; axis++)
		offset += at[axis] * strides->of[axis];
	return offset;
}

static inline size_t array_bytes(const struct array *array)
{
	return (size_t)extent_count(&array->extent) * element_bytes(array->type);
}

static inline bool array_same_form(const struct array *a, const struct array *b)
{
	return a->type == b->type && extent_equal(&a->extent, &b->extent);
}

static inline float array_float(const struct array *array, int64_t index)
{
	float value;

	memcpy(&value, (const char *)array->data + index * 4, sizeof(value));
	return value;
}

/* The largest magnitude among floats. NaN counts as larger than any. */
float array_largest(const struct array *array);

/* These two read any type. */
int64_t array_integer(const struct array *array, int64_t index);
double array_real(const struct array *array, int64_t index);
/* These two write any type. An integer that does not fit wraps around. */
void store_integer(const struct dtype *type, void *data, int64_t index, int64_t value);
void store_real(const struct dtype *type, void *data, int64_t index, double value);

/* Zeroed room for @array's elements, which becomes its data. A model can ask for too much: NULL. */
void *array_allocate(struct array *array, struct arena *arena);
/* Copies the elements that lie at @strides from @from, to @to in row-major order. */
void gather_elements(const struct dtype *type, const struct extent *extent, const void *from,
		     const struct strides *strides, void *to);
