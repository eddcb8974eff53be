#include "graph/ir/array.h"

#include <inttypes.h>
#include <stdio.h>

int extent_check(const struct extent *extent, struct error *err)
{
	int64_t count = 1;

	for (size_t axis = 0; axis < extent->rank; axis++) {
		int64_t size = MAX(extent->dims[axis], 1);

		if (extent->dims[axis] < 0)
			return fail_input(err, "the shape %s has a negative size",
					  extent_format(extent).string);
		if (size > MAX_COUNT / count)
			return fail_input(err, "the shape %s has over 2**36 elements",
					  extent_format(extent).string);
		count *= size;
	}
	return 0;
}

int64_t extent_span(const struct extent *extent, size_t first, size_t end)
{
	int64_t count = 1;

	for (size_t axis = first; axis < end; axis++)
		count *= extent->dims[axis];
	return count;
}

bool extent_equal(const struct extent *a, const struct extent *b)
{
	return a->rank == b->rank && memcmp(a->dims, b->dims, a->rank * sizeof(*a->dims)) == 0;
}

static int64_t size_from_end(const struct extent *extent, size_t back)
{
	return back <= extent->rank ? extent->dims[extent->rank - back] : 1;
}

bool extent_broadcast(struct extent *extent, const struct extent *other)
{
	struct extent both = { .rank = MAX(extent->rank, other->rank) };

	for (size_t back = 1; back <= both.rank; back++) {
		int64_t a = size_from_end(extent, back), b = size_from_end(other, back);

		if (a != b && a != 1 && b != 1)
			return false;
		both.dims[both.rank - back] = a == 1 ? b : a;
	}
	*extent = both;
	return true;
}

bool extent_broadcasts_to(const struct extent *extent, const struct extent *whole)
{
	struct extent both = *whole;

	return extent_broadcast(&both, extent) && extent_equal(&both, whole);
}

static struct extent_text format_after(const char *prefix, const struct extent *extent)
{
	struct extent_text text;
	size_t length = (size_t)snprintf(text.string, sizeof(text.string), "%s[", prefix);

	for (size_t axis = 0; axis < extent->rank; axis++)
		length += (size_t)snprintf(text.string + length, sizeof(text.string) - length,
					   "%s%" PRId64, axis > 0 ? "," : "", extent->dims[axis]);
	snprintf(text.string + length, sizeof(text.string) - length, "]");
	return text;
}

struct extent_text extent_format(const struct extent *extent)
{
	return format_after("", extent);
}

struct extent_text array_format(const struct dtype *type, const struct extent *extent)
{
	return format_after(type->name, extent);
}

struct strides strides_row_major(const struct extent *extent)
{
	struct strides strides = { 0 };

	for (size_t axis = 0; axis < extent->rank; axis++)
		strides.of[axis] = extent_span(extent, axis + 1, extent->rank);
	return strides;
}

struct strides strides_channels_last(const struct extent *extent)
{
	struct strides strides = strides_row_major(extent);

	for (size_t axis = 2; axis < extent->rank; axis++)
		strides.of[axis] *= extent->dims[1];
	strides.of[1] = 1;
	return strides;
}

struct strides strides_broadcast(const struct extent *extent, const struct strides *strides,
				 const struct extent *whole)
{
	struct strides spread = { 0 };

	for (size_t axis = 0; axis < extent->rank; axis++)
		if (extent->dims[axis] != 1)
			spread.of[whole->rank - extent->rank + axis] = strides->of[axis];
	return spread;
}

bool strides_equal(const struct extent *extent, const struct strides *a, const struct strides *b)
{
	for (size_t axis = 0; axis < extent->rank; axis++)
		if (extent->dims[axis] > 1 && a->of[axis] != b->of[axis])
			return false;
	return true;
}

/* From the inside out, each new axis is cut from a run of old ones that lie evenly in memory. */
bool strides_reshape(const struct extent *from, const struct strides *strides,
		     const struct extent *to, struct strides *out)
{
	int64_t left = 1, stride = 1;
	size_t next = from->rank;

	*out = strides_row_major(to);
	for (size_t axis = to->rank; extent_count(to) > 0 && axis-- > 0;) {
		while (left % to->dims[axis] != 0) {
			if (from->dims[--next] == 1)
				continue;
			if (left == 1)
				stride = strides->of[next];
			else if (strides->of[next] != left * stride)
				return false;
			left *= from->dims[next];
		}
		out->of[axis] = stride;
		stride *= to->dims[axis];
		left /= to->dims[axis];
	}
	return true;
}

size_t axes_in_memory_order(const struct extent *extent, const struct strides *strides,
			    size_t *axes)
{
	size_t count = 0;

	for (size_t axis = 0; axis < extent->rank; axis++) {
		size_t at = count;

		if (extent->dims[axis] <= 1)
			continue;
		for (; at > 0 && llabs(strides->of[axes[at - 1]]) < llabs(strides->of[axis]); at--)
			axes[at] = axes[at - 1];
		axes[at] = axis;
		count++;
	}
	return count;
}

int64_t array_integer(const struct array *array, int64_t index)
{
	const struct dtype *type = array->type;
	uint64_t bits = dtype_load(type, array->data, (size_t)index);

	if (is_real(type))
		return integer_of_real(dtype_decode(type, bits));
	return type == BOOLEAN ? bits != 0 : dtype_widen(type, bits);
}

double array_real(const struct array *array, int64_t index)
{
	if (array->type == FLOAT32)
		return array_float(array, index);
	if (array->type == BOOLEAN)
		return (double)array_integer(array, index);
	return dtype_decode(array->type, dtype_load(array->type, array->data, (size_t)index));
}

void store_integer(const struct dtype *type, void *data, int64_t index, int64_t value)
{
	if (is_real(type) || type == BOOLEAN)
		store_real(type, data, index, (double)value);
	else
		dtype_store(type, data, (size_t)index, (uint64_t)value);
}

void store_real(const struct dtype *type, void *data, int64_t index, double value)
{
	dtype_store(type, data, (size_t)index, type->encode(type, value));
}

void *array_allocate(struct array *array, struct arena *arena)
{
	void *data = arena_alloc(arena, array_bytes(array) + 1, 1);

	array->data = data;
	return data;
}

void gather_elements(const struct dtype *type, const struct extent *extent, const void *from,
		     const struct strides *strides, void *to)
{
	int64_t at[MAX_RANK] = { 0 }, count = extent_count(extent);
	int64_t bytes = (int64_t)element_bytes(type);

	for (int64_t i = 0; i < count; i++, index_advance(at, extent))
		memcpy((char *)to + i * bytes,
		       (const char *)from + index_offset(at, extent->rank, strides) * bytes,
		       (size_t)bytes);
}

/* Without its sign, a float orders as its bits do. Several maxima at once become a vector. */
float array_largest(const struct array *array)
{
	enum {
		LANES = 16
	};
	int64_t count = extent_count(&array->extent);
	int32_t tops[LANES] = { 0 }, top = 0;
	float largest;

	for (int64_t start = 0; start < count; start += LANES) {
		const char *from = (const char *)array->data + start * 4;
		int32_t bits[LANES] = { 0 };

		if (start + LANES <= count)
			memcpy(bits, from, sizeof(bits));
		else
			memcpy(bits, from, (size_t)(count - start) * 4);
		for (size_t lane = 0; lane < LANES; lane++)
			tops[lane] = MAX(tops[lane], bits[lane] & INT32_MAX);
	}
	for (size_t lane = 0; lane < LANES; lane++)
		top = MAX(top, tops[lane]);
	memcpy(&largest, &top, sizeof(largest));
	return largest;
}
