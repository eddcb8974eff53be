/* The members of a JSON object or a Python dict. */
#include <ctype.h>

#include "graph/io/formats.h"

#define AT(node) (&(struct cursor){ text, (node)->text })

static struct excerpt content_of(const struct py_node *string)
{
	return excerpt(string->text + 1, string->length - 2);
}

int fields_read(const char *text, const struct py_node *object, const char *const *names,
		size_t count, const struct py_node **out, struct error *err)
{
	autotext known = { 0 };

	if (!py_is(object, PY_OBJECT))
		return fail_expecting(AT(object), "'{'", err);
	for (size_t i = 0; i < count; i++) {
		out[i] = NULL;
		text_printf(&known, "%s%s", i == 0 ? "" : i + 1 < count ? ", " : " and ", names[i]);
	}
	for (const struct py_node *key = object + 1; key < py_next(object);
	     key = py_next(key + 1)) {
		const struct excerpt name = content_of(key);
		int index = name_index(names, count, name.string);

		if (index < 0)
			return fail_here(AT(key), err, "unknown key '%s'; the keys are %s",
					 name.string, known.data);
		if (out[index])
			return fail_here(AT(key), err, "'%s' is given twice", name.string);
		out[index] = key + 1;
	}
	return 0;
}

int field_string(const char *text, const struct py_node *value, struct excerpt *out,
		 struct error *err)
{
	if (!py_is(value, PY_STRING))
		return fail_expecting(AT(value), "a string in quotes", err);
	*out = content_of(value);
	return 0;
}

int field_extent(const char *text, const struct py_node *value, struct extent *out,
		 struct error *err)
{
	if (!py_is(value, PY_ARRAY))
		return fail_expecting(AT(value), "a list of sizes", err);
	if (value->count > MAX_RANK)
		return fail_here(AT(value), err, "the shape has over %d axes", MAX_RANK);
	*out = (struct extent){ .rank = value->count };
	for (size_t axis = 0; axis < out->rank; axis++) {
		const struct py_node *item = py_item(value, axis);
		struct number size = { 0 };

		if (isdigit((unsigned char)*item->text))
			size = number_parse(item->text);
		if (!size.is_whole || size.whole > MAX_COUNT)
			return fail_expecting(AT(item), "a size from 0 to 2**36", err);
		out->dims[axis] = (int64_t)size.whole;
	}
	return extent_check(out, err);
}
