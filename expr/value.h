/* What expressions compute, and what shapes and configs are made of. Values own no memory. */
#pragma once

#include "base/arena.h"
#include "base/json.h"

enum value_kind {
	VALUE_INTEGER,
	VALUE_BOOL, /* an integer in arithmetic, as in Python */
	VALUE_REAL,
	VALUE_STRING,
	VALUE_LIST,
	VALUE_UNKNOWN, /* in a slot that has not been worked out */
};

struct value {
	enum value_kind kind;
	uint32_t count; /* of a list's items */
	union {
		int64_t integer;
		double real;
		const char *string;
		const struct value *items;
	};
};

static inline struct value value_integer(int64_t integer)
{
	return (struct value){ .kind = VALUE_INTEGER, .integer = integer };
}

static inline struct value value_bool(bool is_true)
{
	return (struct value){ .kind = VALUE_BOOL, .integer = is_true };
}

static inline struct value value_real(double real)
{
	return (struct value){ .kind = VALUE_REAL, .real = real };
}

static inline struct value value_string(const char *string)
{
	return (struct value){ .kind = VALUE_STRING, .string = string };
}

static inline struct value value_list(const struct value *items, size_t count)
{
	return (struct value){ .kind = VALUE_LIST, .count = (uint32_t)count, .items = items };
}

static inline bool value_is_integer(struct value value)
{
	return value.kind == VALUE_INTEGER || value.kind == VALUE_BOOL;
}

static inline bool value_is_number(struct value value)
{
	return value_is_integer(value) || value.kind == VALUE_REAL;
}

static inline double value_number(struct value value)
{
	return value.kind == VALUE_REAL ? value.real : (double)value.integer;
}

/* Python's truth and equality: 1, 1.0 and True are equal. */
bool value_truth(struct value value);
bool value_equal(struct value a, struct value b);
/* The position of the first equal item, or -1. */
int value_find(struct value list, struct value wanted);
/* As strcmp(), for all but lists. Numbers come before strings. */
int value_order(struct value a, struct value b);
/* True for integers, and for reals such as 4.0. */
bool value_to_integer(struct value value, int64_t *out);
/* "a number", "a string" or "a list". */
const char *value_kind_name(struct value value);

/* False unless @json is a number, a boolean or a string. A string stays borrowed. */
bool value_from_json(const json_t *json, struct value *out);
json_t *value_to_json(struct value value);
/* Reads a word of a command line as a number or a boolean if it is one, else as a string. */
struct value value_from_word(const char *word);
/* As a macro gets it: strings bare, booleans as 1 and 0. */
void text_add_value(struct text *text, struct value value);
/* Adds "A=1 B=2" for an object of values. */
void text_add_pairs(struct text *text, json_t *object);
/* Cuts the next pair off "A=1,B=2 C=3", or gives NULL. A list, as in "A=1,8,64", stays whole. */
char *pairs_next(char **rest);
/* Puts the pairs of "A=1,B=2" or "A=1 B=2" in @object, as strings. A name may come only once. */
int pairs_read(const char *pairs, json_t *object, struct error *err);
