/* jansson, with messages that name the field. */
#pragma once

#include <jansson.h>

#include "base/text.h"

#define autojson json_auto_t

/* Parses an object or array. Duplicate keys are an error. */
int json_parse(const char *bytes, size_t count, json_t **out, struct error *err);
/* For imported configs: one integer over 64 bits makes all numbers reals. NULL on failure. */
json_t *json_parse_leniently(const char *bytes, size_t count);
/* NULL if memory ran out, where json_copy() would leave fields out and say nothing. */
json_t *json_copy_object(json_t *object);
/* A JSON string from a text that is UTF-8. NULL if memory ran out, in the text or here. */
json_t *json_of_text(const struct text *text);
/* A JSON string from any bytes, as text_add_utf8() writes them. NULL if memory ran out. */
json_t *json_text(const char *string);
/* The same, with JSON's null for NULL. */
json_t *json_text_or_null(const char *string);
void text_add_json(struct text *text, const json_t *json, size_t flags);

/* {"error": {"code", "message"}}: from a worker, or over HTTP. */
json_t *error_to_json(const struct error *err);
/* Returns the error that @message carries, or 0 if it is none. */
int error_from_json(const json_t *message, struct error *err);

enum field_type {
	FIELD_STRING,  /* const char * */
	FIELD_INTEGER, /* int64_t */
	FIELD_NUMBER,  /* double */
	FIELD_BOOL,    /* bool */
	FIELD_OBJECT,  /* json_t *, borrowed, as are the rest */
	FIELD_ARRAY,
	FIELD_ANY,
};

struct field {
	const char *name;
	enum field_type type;
	void *out; /* left alone when the field is absent or null */
	enum field_need {
		OPTIONAL,
		REQUIRED,
	} need;
};

/* Reads an object's fields. An unlisted one is an error, unless it is named like a comment. */
int json_read_fields(json_t *object, const struct field *fields, size_t count, struct error *err);
/* The same, but unlisted fields are passed over. */
int json_pick_fields(json_t *object, const struct field *fields, size_t count, struct error *err);

/* NULL if the field is absent or null. */
static inline json_t *json_get_present(const json_t *object, const char *key)
{
	json_t *json = json_object_get(object, key);

	return json_is_null(json) ? NULL : json;
}

/* Lenient getters for JSON that we wrote ourselves: "" and 0 stand for what is absent. */
static inline const char *json_get_string(const json_t *object, const char *key)
{
	const char *string = json_string_value(json_object_get(object, key));

	return string ? string : "";
}

static inline double json_get_number(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

static inline int64_t json_get_integer(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

static inline bool json_get_bool(const json_t *object, const char *key)
{
	return json_is_true(json_object_get(object, key));
}

/* These take over @value, which may be NULL from a failed allocation. */
static inline int json_put(json_t *object, const char *key, json_t *value, struct error *err)
{
	return json_object_set_new(object, key, value) < 0 ? fail_memory(err) : 0;
}

static inline int json_push(json_t *array, json_t *value, struct error *err)
{
	return json_array_append_new(array, value) < 0 ? fail_memory(err) : 0;
}

static inline int json_give(json_t **out, json_t *value, struct error *err)
{
	*out = value;
	return value ? 0 : fail_memory(err);
}
