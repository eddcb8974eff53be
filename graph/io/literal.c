/* A number, or nested lists of numbers, as people type them: JSON would refuse .5 or inf. */
#include <ctype.h>
#include <inttypes.h>

#include "graph/io/formats.h"

#define UNSEEN (-1)

bool starts_like_literal(const char *text)
{
	const char *at = text + strspn(text, BLANKS);
	size_t length = number_length(at);

	/* "info" does not start with infinity. */
	return *at == '[' ||
	       (length > 0 && !(isalpha((unsigned char)*at) && isalpha((unsigned char)at[length])));
}

static int skip_number(struct cursor *cursor, struct error *err)
{
	size_t length;

	if (cursor_peek(cursor) == '[')
		return fail_here(cursor, err, "the lists are ragged: here is a list among numbers");
	length = number_length(cursor->at);
	cursor->at += length;
	return length > 0 ? 0 : fail_expecting(cursor, "a number", err);
}

static int measure(struct cursor *cursor, struct extent *extent, size_t axis, struct error *err)
{
	struct cursor opening;
	int64_t count;

	if (axis == extent->rank)
		return skip_number(cursor, err);
	if (cursor_peek(cursor) != '[' && number_length(cursor->at) > 0)
		return fail_here(cursor, err, "the lists are ragged: here is a number among lists");
	opening = *cursor;
	if (!cursor_take(cursor, '['))
		return fail_expecting(cursor, "'['", err);
	for (count = 0; !cursor_take(cursor, ']'); count++) {
		if (measure(cursor, extent, axis + 1, err) < 0)
			return failure(err);
		if (!cursor_take(cursor, ',') && cursor_peek(cursor) != ']')
			return fail_expecting(cursor, "',' or ']'", err);
	}
	if (extent->dims[axis] != UNSEEN && extent->dims[axis] != count)
		return fail_here(&opening, err,
				 "the lists are ragged: this one has length %" PRId64
				 ", and those before it %" PRId64,
				 count, extent->dims[axis]);
	extent->dims[axis] = count;
	return 0;
}

int literal_measure(struct cursor *cursor, struct extent *out, struct error *err)
{
	struct cursor ahead = *cursor;

	*out = (struct extent){ 0 };
	while (cursor_take(&ahead, '[')) {
		if (out->rank == MAX_RANK)
			return fail_input(err, "the lists nest over %d deep", MAX_RANK);
		out->dims[out->rank++] = UNSEEN;
	}
	return measure(cursor, out, 0, err);
}

int literal_check(const char *text, struct extent *out, struct error *err)
{
	struct cursor cursor = { text, text };

	if (literal_measure(&cursor, out, err) < 0)
		return failure(err);
	if (cursor_peek(&cursor) == ',' || number_length(cursor.at) > 0)
		return fail_here(&cursor, err,
				 "several values need commas between, and [ ] around");
	return cursor_peek(&cursor) ? fail_expecting(&cursor, "nothing more", err) : 0;
}

bool is_literal(const char *value)
{
	struct extent extent;
	struct error ignored;

	return literal_check(value, &extent, &ignored) == 0;
}

static struct number next_number(void *context)
{
	const char **rest = context;
	const char *at = *rest + strspn(*rest, BLANKS "[],");

	*rest = at + number_length(at);
	return number_parse(at);
}

int literal_convert(const char *text, const struct dtype *declared, struct arena *arena,
		    struct array *out, struct error *err)
{
	return convert_numbers(next_number, &text, declared, arena, out, err);
}

static bool expects_one_element(const struct expectation *expected)
{
	for (size_t axis = 0; expected->has_rank && axis < expected->extent.rank; axis++)
		if (expected->extent.dims[axis] != 1)
			return false;
	return expected->has_rank;
}

int read_literal(const char *text, const struct expectation *expected, struct arena *arena,
		 struct array *out, struct error *err)
{
	if (literal_check(text, &out->extent, err) < 0)
		return failure(err);
	if (out->extent.rank == 0 && expects_one_element(expected))
		out->extent = expected->extent;
	return literal_convert(text, NULL, arena, out, err);
}
