/* The one way from the numbers of any format to the type that a model wants. */
#include <inttypes.h>

#include "graph/io/formats.h"

static void text_add_number(struct text *text, const struct number *number)
{
	if (number->spelling)
		text_add(text, excerpt(number->spelling, number_length(number->spelling)).string);
	else if (number->is_whole && number->whole >= INT64_MIN && number->whole < 0)
		text_printf(text, "%" PRId64, (int64_t)number->whole);
	else if (number->is_whole && number->whole >= 0 && number->whole <= UINT64_MAX)
		text_printf(text, "%" PRIu64, (uint64_t)number->whole);
	else
		text_add_real(text, number->real);
}

static int fit_element(struct number *number, const struct dtype *type, const struct array *array,
		       int64_t index, struct error *err)
{
	const char *problem = number_fit(number, type);
	autotext spelling = { 0 };

	if (!problem)
		return 0;
	text_add_number(&spelling, number);
	return fail_input(err, "%s is %s, which %s %s",
			  element_position(&array->extent, index).string, text_string(&spelling),
			  problem, type->name);
}

int convert_numbers(number_source *next, void *context, const struct dtype *declared,
		    struct arena *arena, struct array *out, struct error *err)
{
	const struct dtype *type = out->type;
	int64_t count = extent_count(&out->extent);
	void *data = array_allocate(out, arena);

	if (!data)
		return fail_memory(err);
	for (int64_t i = 0; i < count; i++) {
		struct number number = next(context);

		if ((declared && fit_element(&number, declared, out, i, err) < 0) ||
		    fit_element(&number, type, out, i, err) < 0)
			return failure(err);
		if (is_real(type))
			store_real(type, data, i, number.real);
		else
			store_integer(out->type, data, i, (int64_t)number.whole);
	}
	return 0;
}

struct walk {
	const struct stored_array *stored;
	int64_t at[MAX_RANK];
};

static struct number next_stored(void *context)
{
	struct walk *walk = context;
	const struct stored_array *stored = walk->stored;
	int64_t offset = index_offset(walk->at, stored->extent.rank, &stored->strides);
	size_t bytes = stored->type->bits / 8;
	uint64_t bits = 0;

	memcpy(&bits, (const char *)stored->data + (size_t)offset * bytes, bytes);
	if (stored->is_big_endian)
		bits = __builtin_bswap64(bits) >> (64 - stored->type->bits);
	index_advance(walk->at, &stored->extent);
	return number_of_bits(stored->type, bits);
}

/* Bools never are, since only 0 and 1 may come out. */
static bool is_ready(const struct stored_array *stored, const struct dtype *type)
{
	struct strides row_major = strides_row_major(&stored->extent);

	return type != BOOLEAN && stored->type == type && !stored->is_big_endian &&
	       strides_equal(&stored->extent, &stored->strides, &row_major);
}

int convert_stored(const struct stored_array *stored, struct arena *arena, struct array *out,
		   struct error *err)
{
	void *data;

	out->extent = stored->extent;
	if (!is_ready(stored, out->type))
		return convert_numbers(next_stored, &(struct walk){ .stored = stored }, NULL, arena,
				       out, err);
	data = array_allocate(out, arena);
	if (!data)
		return fail_memory(err);
	memcpy(data, stored->data, array_bytes(out));
	return 0;
}

int stored_check_size(const struct stored_array *stored, size_t count, struct error *err)
{
	size_t needed = dtype_bytes(stored->type, (size_t)extent_count(&stored->extent));

	if (count != needed)
		return fail_input(err, "it is %s: %s%s takes %zu bytes, but %zu follow the header",
				  count < needed ? "cut short" : "too long", stored->type->name,
				  extent_format(&stored->extent).string, needed, count);
	return 0;
}
