#include "base/pyjson.h"

#include <ctype.h>
#include <math.h>

#include "base/json.h"

#define MAX_DEPTH 64
#define DIGITS "0123456789"

struct scanner {
	struct pyjson *json;
	const char *start, *at;
	struct error *err;
};

enum dialect {
	OF_PYTHON,
	OF_REPR,
	OF_PRINTF,
};

static const struct word {
	const char *spelling;
	enum py_type type;
	enum dialect dialect;
} words[] = {
	{ "null", PY_NULL, OF_PYTHON },	      { "true", PY_BOOL, OF_PYTHON },
	{ "false", PY_BOOL, OF_PYTHON },      { "NaN", PY_NUMBER, OF_PYTHON },
	{ "Infinity", PY_NUMBER, OF_PYTHON }, { "-Infinity", PY_NUMBER, OF_PYTHON },
	{ "None", PY_NULL, OF_REPR },	      { "True", PY_BOOL, OF_REPR },
	{ "False", PY_BOOL, OF_REPR },	      { "nan", PY_NUMBER, OF_PRINTF },
	{ "-nan", PY_NUMBER, OF_PRINTF },     { "inf", PY_NUMBER, OF_PRINTF },
	{ "-inf", PY_NUMBER, OF_PRINTF },
};

void pyjson_free(struct pyjson *json)
{
	free(json->nodes);
}

static int expected(const struct scanner *s, const char *what)
{
	const char *line = s->start, *end;
	size_t number = 1;

	if (!*s->at)
		return fail_input(s->err, "it is cut short");
	for (; (end = memchr(line, '\n', (size_t)(s->at - line))); line = end + 1)
		number++;
	if (number == 1)
		return fail_input(s->err, "column %td: expected %s", s->at - line + 1, what);
	return fail_input(s->err, "line %zu, column %td: expected %s", number, s->at - line + 1,
			  what);
}

static char peek(struct scanner *s)
{
	while (*s->at == ' ' || *s->at == '\t' || *s->at == '\n' || *s->at == '\r')
		s->at++;
	return *s->at;
}

static int scan_string(struct scanner *s)
{
	char quote = *s->at++;

	for (; *s->at != quote; s->at++) {
		if ((unsigned char)*s->at < ' ')
			return expected(s, "the closing quote");
		if (*s->at != '\\')
			continue;
		s->at++;
		if (*s->at == 'u' ? strspn(s->at + 1, DIGITS "abcdefABCDEF") < 4
				  : !*s->at || !strchr("\"\\/bfnrt", *s->at))
			return expected(s, "an escape");
	}
	s->at++;
	return PY_STRING;
}

static bool scan_digits(struct scanner *s)
{
	const char *first = s->at;

	while (isdigit((unsigned char)*s->at))
		s->at++;
	return s->at > first;
}

static int scan_number(struct scanner *s)
{
	s->at += *s->at == '-';
	if (*s->at == '0')
		s->at++;
	else if (!scan_digits(s))
		return expected(s, "a value");
	if (*s->at == 'L' && s->json->takes_repr) {
		s->at++;
		return PY_NUMBER;
	}
	if (*s->at == '.' && (s->at++, !scan_digits(s)))
		return expected(s, "a digit");
	if (*s->at != 'e' && *s->at != 'E')
		return PY_NUMBER;
	s->at += s->at[1] == '+' || s->at[1] == '-' ? 2 : 1;
	return scan_digits(s) ? PY_NUMBER : expected(s, "a digit");
}

static int scan_word(struct scanner *s)
{
	const bool takes[] = { true, s->json->takes_repr, s->json->takes_printf };

	for (size_t i = 0; i < ARRAY_SIZE(words) && !isdigit((unsigned char)*s->at); i++) {
		const char *rest = after_prefix(s->at, words[i].spelling);

		if (rest && takes[words[i].dialect]) {
			s->at = rest;
			return (int)words[i].type;
		}
	}
	return scan_number(s);
}

static int scan_value(struct scanner *s, unsigned depth);

static int scan_children(struct scanner *s, char closer, uint32_t *count, unsigned depth)
{
	bool is_object = closer == '}';

	if (depth == MAX_DEPTH)
		return fail_input(s->err, "it is nested too deeply: the limit is %d levels",
				  MAX_DEPTH);
	for (s->at++; peek(s) != closer || (*count % 2 && is_object); ++*count) {
		char separator = is_object && *count % 2 ? ':' : ',';

		if (*count > 0 && *s->at != separator)
			return expected(s, separator == ':' ? "':'" : "',' or the closing bracket");
		s->at += *count > 0;
		if (peek(s) == closer && s->json->takes_repr && separator == ',')
			break;
		if (is_object && *count % 2 == 0 && *s->at != '"' && *s->at != '\'')
			return expected(s, "a key");
		if (scan_value(s, depth + 1) < 0)
			return failure(s->err);
	}
	s->at++;
	return is_object ? PY_OBJECT : PY_ARRAY;
}

static int scan_value(struct scanner *s, unsigned depth)
{
	struct pyjson *json = s->json;
	size_t index = json->count++;
	char first = peek(s);
	const char *text = s->at;
	uint32_t count = 0;
	int type;

	if (json->max_count > 0 && index == json->max_count)
		return fail(s->err, ERR_TOO_LARGE, "it has more than %zu values", json->max_count);
	if (!array_reserve(&json->nodes, &json->capacity, index, sizeof(*json->nodes)))
		return fail_memory(s->err);
	if (first == '[' || first == '{' || (first == '(' && json->takes_repr))
		type = scan_children(s,
				     (char)(first == '['   ? ']'
					    : first == '{' ? '}'
							   : ')'),
				     &count, depth);
	else if (first == '"' || (first == '\'' && json->takes_repr))
		type = scan_string(s);
	else
		type = scan_word(s);
	if (type < 0)
		return type;
	json->nodes[index] =
		(struct py_node){ (enum py_type)type, count, (uint32_t)(json->count - index),
				  (uint32_t)(s->at - text), text };
	return 0;
}

int pyjson_parse(struct pyjson *json, const char *text, struct error *err)
{
	struct scanner scanner = { json, text, text, err };

	json->count = 0;
	if (scan_value(&scanner, 0) < 0)
		return failure(err);
	return peek(&scanner) ? expected(&scanner, "the end") : 0;
}

int pyjson_parse_next(struct pyjson *json, const char **text, struct error *err)
{
	struct scanner scanner = { json, *text, *text, err };
	int status;

	json->count = 0;
	status = scan_value(&scanner, 0);
	*text = scanner.at;
	return status;
}

const struct py_node *py_item(const struct py_node *array, size_t index)
{
	const struct py_node *item;

	if (!py_is(array, PY_ARRAY) || index >= array->count)
		return NULL;
	for (item = array + 1; index > 0; index--)
		item = py_next(item);
	return item;
}

bool py_equals(const struct py_node *string, const char *text)
{
	return py_is(string, PY_STRING) && string->length == strnlen(text, string->length) + 2 &&
	       memcmp(string->text + 1, text, string->length - 2) == 0;
}

const struct py_node *py_member(const struct py_node *object, const char *key)
{
	const struct py_node *found = NULL;

	if (!py_is(object, PY_OBJECT))
		return NULL;
	/* The last one wins, as in Python. */
	for (const struct py_node *name = object + 1; name < py_next(object);
	     name = py_next(name + 1))
		if (py_equals(name, key))
			found = name + 1;
	return found;
}

double py_number(const struct py_node *node)
{
	if (py_is(node, PY_BOOL))
		return tolower((unsigned char)node->text[0]) == 't';
	return py_is(node, PY_NUMBER) ? read_real(node->text, NULL) : NAN;
}

static bool is_plain_ascii(const struct py_node *string)
{
	for (size_t i = 0; i < string->length; i++)
		if (string->text[i] == '\\' || !isascii(string->text[i]))
			return false;
	return true;
}

/* What jansson cannot undo, such as half a surrogate pair, stays as it is written. */
void text_add_py_string(struct text *text, const struct py_node *string)
{
	autofree char *written = NULL;
	autojson *json = NULL;

	if (is_plain_ascii(string))
		text_add_bytes(text, string->text + 1, string->length - 2);
	else if ((json = json_loadb(string->text, string->length, JSON_DECODE_ANY, NULL)))
		text_add(text, json_string_value(json));
	else if ((written = strndup(string->text + 1, string->length - 2)))
		text_add_utf8(text, written);
	else
		text->failed = true;
}

static void add_canonical_number(struct text *text, const struct py_node *node)
{
	bool is_integer =
		strspn(node->text, "-" DIGITS) >= node->length && !after_prefix(node->text, "-0");
	double number = is_integer ? 0 : py_number(node);

	if (is_integer || !isfinite(number))
		text_add_bytes(text, node->text, node->length);
	else if (number == floor(number))
		text_printf(text, "%.0f", number + 0.0);
	else
		text_add_real(text, number);
}

void text_add_py_canonical(struct text *text, const struct py_node *node)
{
	const struct py_node *child = node + 1;
	autotext string = { 0 };

	if (node->type == PY_NULL) {
		text_add(text, "null");
	} else if (node->type == PY_BOOL || node->type == PY_NUMBER) {
		add_canonical_number(text, node);
	} else if (node->type == PY_STRING) {
		text_add_py_string(&string, node);
		text_add_quoted(text, text_string(&string));
		text->failed |= string.failed;
	} else {
		text_add(text, node->type == PY_ARRAY ? "[" : "{");
		for (size_t i = 0; i < node->count; i++, child = py_next(child)) {
			text_add(text, i == 0 ? "" : node->type == PY_OBJECT && i % 2 ? ":" : ",");
			text_add_py_canonical(text, child);
		}
		text_add(text, node->type == PY_ARRAY ? "]" : "}");
	}
}

bool py_is_finite(const struct py_node *node)
{
	for (const struct py_node *inner = node; inner < py_next(node); inner++)
		if (inner->type == PY_NUMBER &&
		    (inner->length > 20 ||
		     !isdigit((unsigned char)inner->text[inner->length - 1]) ||
		     memchr(inner->text, 'e', inner->length) ||
		     memchr(inner->text, 'E', inner->length)) &&
		    !isfinite(py_number(inner)))
			return false;
	return true;
}
