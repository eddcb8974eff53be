/*
 * {"shape": [2, 2], "type": "int32", "raw": [1, 2, 3, 4]}, perhaps under an input's name. jansson
 * is of no use here: it refuses the NaN and Infinity that Python writes, and rounds 2**53 + 1.0.
 */
#include <inttypes.h>

#include "graph/io/formats.h"

enum member {
	SHAPE,
	TYPE,
	RAW,
	MEMBERS,
};

static const char *const member_names[MEMBERS] = { "shape", "type", "raw" };

struct description {
	bool has[MEMBERS];
	struct extent shape, raw_extent;
	const struct dtype *type;
	const char *raw;
};

static int read_type(struct cursor *cursor, const struct dtype **out, struct error *err)
{
	static const char *const aliases[][2] = {
		{ "half", "float16" }, { "float", "float32" }, { "double", "float64" },
		{ "int", "int32" },    { "long", "int64" },    { "boolean", "bool" },
	};
	struct excerpt given;
	const char *name = given.string;

	if (cursor_read_string(cursor, &given, err) < 0)
		return failure(err);
	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++)
		if (streq(given.string, aliases[i][0]))
			name = aliases[i][1];
	*out = dtype_find(name, err);
	return *out ? 0 : failure(err);
}

static int read_member(struct cursor *cursor, struct description *out, struct error *err)
{
	struct excerpt key;
	int member;

	if (cursor_read_key(cursor, &key, err) < 0)
		return failure(err);
	member = name_index(member_names, MEMBERS, key.string);
	if (member < 0)
		return fail_here(cursor, err, "unknown key '%s'; the keys are shape, type and raw",
				 key.string);
	if (out->has[member])
		return fail_here(cursor, err, "'%s' is given twice", key.string);
	out->has[member] = true;
	if (member == SHAPE)
		return cursor_read_extent(cursor, &out->shape, err);
	if (member == TYPE)
		return read_type(cursor, &out->type, err);
	out->raw = cursor->at;
	return literal_measure(cursor, &out->raw_extent, err);
}

static int read_object(struct cursor *cursor, struct description *out, struct error *err)
{
	if (!cursor_take(cursor, '{'))
		return fail_expecting(cursor, "'{'", err);
	while (!cursor_take(cursor, '}'))
		if (read_member(cursor, out, err) < 0 || cursor_end_item(cursor, '}', err) < 0)
			return failure(err);
	return 0;
}

/* Moves past '{"name":' if an object follows that. */
static bool take_input_name(struct cursor *cursor)
{
	struct cursor ahead = *cursor;
	struct error ignored;
	struct excerpt name;

	if (!cursor_take(&ahead, '{') || cursor_read_key(&ahead, &name, &ignored) < 0 ||
	    cursor_peek(&ahead) != '{')
		return false;
	*cursor = ahead;
	return true;
}

static int read_document(const char *text, struct description *out, struct error *err)
{
	struct cursor cursor = { text, text };
	bool is_named = take_input_name(&cursor);

	if (read_object(&cursor, out, err) < 0 ||
	    (is_named && cursor_end_item(&cursor, '}', err) < 0))
		return failure(err);
	if (is_named && !cursor_take(&cursor, '}'))
		return fail_here(&cursor, err, "a file can hold only one input");
	return cursor_end(&cursor, err);
}

int read_json_array(const char *text, struct arena *arena, struct array *out, struct error *err)
{
	struct description array = { 0 };

	if (read_document(text, &array, err) < 0)
		return failure(err);
	if (!array.has[SHAPE] || !array.has[RAW])
		return fail_input(err, "it lacks '%s'",
				  member_names[array.has[SHAPE] ? RAW : SHAPE]);
	if (array.raw_extent.rank > 1 && !extent_equal(&array.raw_extent, &array.shape))
		return fail_input(err, "the shape is %s, but 'raw' is nested as %s",
				  extent_format(&array.shape).string,
				  extent_format(&array.raw_extent).string);
	if (extent_count(&array.raw_extent) != extent_count(&array.shape))
		return fail_input(err,
				  "the shape %s takes %" PRId64 " values, but 'raw' has %" PRId64,
				  extent_format(&array.shape).string, extent_count(&array.shape),
				  extent_count(&array.raw_extent));
	out->extent = array.shape;
	return literal_convert(array.raw, array.type, arena, out, err);
}
