#include "expr/value.h"

#include <inttypes.h>
#include <strings.h>

bool value_truth(struct value value)
{
	if (value.kind == VALUE_STRING)
		return value.string[0] != '\0';
	if (value.kind == VALUE_LIST)
		return value.count > 0;
	return value_number(value) != 0;
}

/* A double would round the largest integers, and make one real equal to several. */
static long double exactly(struct value number)
{
	return number.kind == VALUE_REAL ? (long double)number.real : (long double)number.integer;
}

int value_order(struct value a, struct value b)
{
	if (value_is_integer(a) && value_is_integer(b))
		return (a.integer > b.integer) - (a.integer < b.integer);
	if (value_is_number(a) && value_is_number(b))
		return (exactly(a) > exactly(b)) - (exactly(a) < exactly(b));
	if (a.kind != b.kind)
		return a.kind == VALUE_STRING ? 1 : -1;
	return strcmp(a.string, b.string);
}

bool value_equal(struct value a, struct value b)
{
	if (value_is_integer(a) && value_is_integer(b))
		return a.integer == b.integer;
	if (value_is_number(a) && value_is_number(b))
		return exactly(a) == exactly(b);
	if (a.kind != b.kind)
		return false;
	if (a.kind == VALUE_STRING)
		return streq(a.string, b.string);
	if (a.count != b.count)
		return false;
	for (size_t i = 0; i < a.count; i++)
		if (!value_equal(a.items[i], b.items[i]))
			return false;
	return true;
}

int value_find(struct value list, struct value wanted)
{
	for (size_t i = 0; i < list.count; i++)
		if (value_equal(list.items[i], wanted))
			return (int)i;
	return -1;
}

bool value_to_integer(struct value value, int64_t *out)
{
	if (value_is_integer(value)) {
		*out = value.integer;
		return true;
	}
	if (value.kind != VALUE_REAL || !(value.real >= -0x1p63 && value.real < 0x1p63))
		return false;
	*out = (int64_t)value.real;
	return (double)*out == value.real;
}

const char *value_kind_name(struct value value)
{
	return value_is_number(value)	  ? "a number"
	       : value.kind == VALUE_LIST ? "a list"
					  : "a string";
}

bool value_from_json(const json_t *json, struct value *out)
{
	if (json_is_integer(json))
		*out = value_integer(json_integer_value(json));
	else if (json_is_real(json))
		*out = value_real(json_real_value(json));
	else if (json_is_boolean(json))
		*out = value_bool(json_is_true(json));
	else if (json_is_string(json))
		*out = value_string(json_string_value(json));
	else
		return false;
	return true;
}

json_t *value_to_json(struct value value)
{
	switch (value.kind) {
	case VALUE_INTEGER:
		return json_integer(value.integer);
	case VALUE_BOOL:
		return json_boolean(value.integer);
	case VALUE_REAL:
		return json_real(value.real);
	case VALUE_STRING:
		return json_text(value.string);
	default:
		return NULL;
	}
}

struct value value_from_word(const char *word)
{
	int64_t integer;
	double real;

	if (parse_integer(word, &integer))
		return value_integer(integer);
	if (parse_real(word, &real))
		return value_real(real);
	if (strcasecmp(word, "true") == 0 || strcasecmp(word, "false") == 0)
		return value_bool(strcasecmp(word, "true") == 0);
	return value_string(word);
}

/* Queries print several integers each, and printf() would be a third of their cost. */
static void add_integer(struct text *text, int64_t integer)
{
	uint64_t magnitude = integer < 0 ? -(uint64_t)integer : (uint64_t)integer;
	char digits[20];
	size_t start = sizeof(digits);

	do
		digits[--start] = (char)('0' + magnitude % 10);
	while (magnitude /= 10);
	if (integer < 0)
		text_add(text, "-");
	text_add_bytes(text, digits + start, sizeof(digits) - start);
}

void text_add_value(struct text *text, struct value value)
{
	if (value_is_integer(value)) {
		add_integer(text, value.integer);
	} else if (value.kind == VALUE_REAL) {
		text_add_real(text, value.real);
	} else if (value.kind == VALUE_STRING) {
		text_add(text, value.string);
	} else {
		text_add(text, "[");
		for (size_t i = 0; i < value.count; i++) {
			text_add(text, i > 0 ? ", " : "");
			text_add_value(text, value.items[i]);
		}
		text_add(text, "]");
	}
}

void text_add_pairs(struct text *text, json_t *object)
{
	const char *name, *separator = "";
	struct value value;
	json_t *json;

	json_object_foreach(object, name, json) {
		text_printf(text, "%s%s=", separator, name);
		if (value_from_json(json, &value))
			text_add_value(text, value);
		else
			text_add_json(text, json, JSON_COMPACT);
		separator = " ";
	}
}

char *pairs_next(char **rest)
{
	char *pair = *rest ? *rest + strspn(*rest, ", ") : NULL, *end = pair;

	if (!pair || !*pair)
		return NULL;
	do
		end += 1 + strcspn(end + 1, ", ");
	while (*end == ',' && end[1] >= '0' && end[1] <= '9');
	*rest = *end ? end + 1 : NULL;
	*end = '\0';
	return pair;
}

int pairs_read(const char *pairs, json_t *object, struct error *err)
{
	autotext copy = { 0 };
	char *rest, *pair;

	if (!is_utf8(pairs))
		return fail_input(err, "'%s' is not UTF-8 text", pairs);
	text_add(&copy, pairs);
	for (rest = copy.data; (pair = pairs_next(&rest));) {
		char *sign = strchr(pair, '=');

		if (!sign || sign == pair)
			return fail_input(err, "'%s' is not NAME=VALUE", pair);
		*sign = '\0';
		if (json_object_get(object, pair))
			return fail_input(err, "%s is given twice", pair);
		if (json_put(object, pair, json_string(sign + 1), err) < 0)
			return failure(err);
	}
	return text_check(&copy, err);
}
