/*
 * {"shape": [2, 2], "type": "int32", "raw": [1, 2, 3, 4]}, perhaps under an input's name. Unlike
 * jansson, pyjson keeps each number's digits, and takes the NaN that Python writes.
 */
#include <inttypes.h>

#include "graph/io/formats.h"

enum field {
	SHAPE,
	TYPE,
	RAW,
	FIELDS,
};

static int read_type(const char *text, const struct py_node *value, const struct dtype **out,
		     struct error *err)
{
	static const char *const aliases[][2] = {
		{ "half", "float16" }, { "float", "float32" }, { "double", "float64" },
		{ "int", "int32" },    { "long", "int64" },    { "boolean", "bool" },
	};
	struct excerpt given;
	const char *name = given.string;

	if (field_string(text, value, &given, err) < 0)
		return failure(err);
	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++)
		if (streq(given.string, aliases[i][0]))
			name = aliases[i][1];
	*out = dtype_find(name, err);
	return *out ? 0 : failure(err);
}

static int check_raw(const struct extent *raw, const struct extent *shape, struct error *err)
{
	if (raw->rank > 1 && !extent_equal(raw, shape))
		return fail_input(err, "the shape is %s, but 'raw' is nested as %s",
				  extent_format(shape).string, extent_format(raw).string);
	if (extent_count(raw) != extent_count(shape))
		return fail_input(
			err, "the shape %s takes %" PRId64 " values, but 'raw' has %" PRId64,
			extent_format(shape).string, extent_count(shape), extent_count(raw));
	return 0;
}

static bool has_names(const struct py_node *object)
{
	return py_is(object, PY_OBJECT) && object->count > 0 && py_is(object + 2, PY_OBJECT);
}

void text_add_array_names(struct text *names, const struct text *file)
{
	const char *text = text_string(file), *after_mark = after_prefix(text, UTF8_BOM);
	autopyjson json = { .takes_repr = true, .takes_printf = true };
	struct error ignored;

	text = after_mark ? after_mark : text;
	if (text[strspn(text, BLANKS)] != '{' || pyjson_parse(&json, text, &ignored) < 0 ||
	    !has_names(json.nodes))
		return;
	for (const struct py_node *key = json.nodes + 1; key < py_next(json.nodes);
	     key = py_next(key + 1)) {
		if (py_is(key, PY_STRING))
			text_add_py_string(names, key);
		text_add_bytes(names, "", 1);
	}
}

int read_json_array(const char *text, const char *name, struct arena *arena, struct array *out,
		    struct error *err)
{
	static const char *const names[FIELDS] = { "shape", "type", "raw" };
	autopyjson json = { .takes_repr = true, .takes_printf = true };
	const struct py_node *object, *fields[FIELDS];
	const struct dtype *type = NULL;
	struct extent raw;

	if (pyjson_parse(&json, text, err) < 0)
		return failure(err);
	object = json.nodes;
	if (has_names(object))
		object = object->count == 2 ? object + 2 : name ? py_member(object, name) : NULL;
	if (!object)
		return fail_input(err, "it holds several arrays, but none named '%s'",
				  name ? name : "");
	if (fields_read(text, object, names, FIELDS, fields, err) < 0)
		return failure(err);
	if (!fields[SHAPE] || !fields[RAW])
		return fail_input(err, "it lacks '%s'", names[fields[SHAPE] ? RAW : SHAPE]);
	if (field_extent(text, fields[SHAPE], &out->extent, err) < 0 ||
	    (fields[TYPE] && read_type(text, fields[TYPE], &type, err) < 0) ||
	    literal_measure(&(struct cursor){ text, fields[RAW]->text }, &raw, err) < 0 ||
	    check_raw(&raw, &out->extent, err) < 0)
		return failure(err);
	return literal_convert(fields[RAW]->text, type, arena, out, err);
}
