#include "base/json.h"

int json_parse(const char *bytes, size_t count, json_t **out, struct error *err)
{
	json_error_t problem;

	if (count >= strlen(UTF8_BOM) && memcmp(bytes, UTF8_BOM, strlen(UTF8_BOM)) == 0) {
		bytes += strlen(UTF8_BOM);
		count -= strlen(UTF8_BOM);
	}
	*out = json_loadb(bytes, count, JSON_REJECT_DUPLICATES, &problem);
	if (*out)
		return 0;
	if (json_error_code(&problem) == json_error_out_of_memory)
		return fail_memory(err);
	return fail_input(
		err, "line %d, column %d: not valid JSON: %s%s", problem.line, problem.column,
		problem.text,
		json_error_code(&problem) == json_error_invalid_utf8 ? "; it must be UTF-8" : "");
}

json_t *json_parse_leniently(const char *bytes, size_t count)
{
	json_t *json = json_loadb(bytes, count, JSON_ALLOW_NUL, NULL);

	return json ? json
		    : json_loadb(bytes, count, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
}

json_t *json_copy_object(json_t *object)
{
	autojson *copy = json_object();

	return json_object_update(copy, object) < 0 ? NULL : STEAL(copy);
}

json_t *json_of_text(const struct text *text)
{
	return text->failed ? NULL : json_string(text_string(text));
}

json_t *json_text(const char *string)
{
	autotext clean = { 0 };

	text_add_utf8(&clean, string);
	return json_of_text(&clean);
}

json_t *json_text_or_null(const char *string)
{
	return string ? json_text(string) : json_null();
}

static int add_chunk(const char *bytes, size_t count, void *text)
{
	text_add_bytes(text, bytes, count);
	return 0;
}

void text_add_json(struct text *text, const json_t *json, size_t flags)
{
	if (json_dump_callback(json, add_chunk, text, flags | JSON_ENCODE_ANY) < 0)
		text->failed = true;
}

static int read_field(json_t *json, const struct field *field, struct error *err)
{
	const char *wanted = NULL;

	switch (field->type) {
	case FIELD_STRING:
		*(const char **)field->out = json_string_value(json);
		wanted = json_is_string(json) ? NULL : "a string";
		break;
	case FIELD_INTEGER:
		*(int64_t *)field->out = json_integer_value(json);
		wanted = json_is_integer(json) ? NULL : "a whole number";
		break;
	case FIELD_NUMBER:
		*(double *)field->out = json_number_value(json);
		wanted = json_is_number(json) ? NULL : "a number";
		break;
	case FIELD_BOOL:
		*(bool *)field->out = json_is_true(json);
		wanted = json_is_boolean(json) ? NULL : "true or false";
		break;
	case FIELD_OBJECT:
		*(json_t **)field->out = json;
		wanted = json_is_object(json) ? NULL : "an object";
		break;
	case FIELD_ARRAY:
		*(json_t **)field->out = json;
		wanted = json_is_array(json) ? NULL : "a list";
		break;
	case FIELD_ANY:
		*(json_t **)field->out = json;
		break;
	}
	return wanted ? fail_input(err, "\"%s\" must be %s", field->name, wanted) : 0;
}

static int check_known(const char *key, const struct field *fields, size_t count, struct error *err)
{
	autotext known = { 0 };

	if (key[0] == '$' || key[0] == '_' || streq(key, "comment"))
		return 0;
	for (size_t i = 0; i < count; i++)
		if (streq(fields[i].name, key))
			return 0;
	for (size_t i = 0; i < count; i++)
		text_add_item(&known, fields[i].name);
	return fail_input(err, "unknown field \"%s\"; the fields are %s", key, text_string(&known));
}

int json_pick_fields(json_t *object, const struct field *fields, size_t count, struct error *err)
{
	if (!json_is_object(object))
		return fail_input(err, "expected a JSON object");
	for (size_t i = 0; i < count; i++) {
		json_t *json = json_get_present(object, fields[i].name);

		if (!json && fields[i].need == REQUIRED)
			return fail_input(err, "\"%s\" is missing", fields[i].name);
		if (json && read_field(json, &fields[i], err) < 0)
			return failure(err);
	}
	return 0;
}

int json_read_fields(json_t *object, const struct field *fields, size_t count, struct error *err)
{
	const char *key;
	json_t *json;

	json_object_foreach(object, key, json)
		if (check_known(key, fields, count, err) < 0)
			return failure(err);
	return json_pick_fields(object, fields, count, err);
}

json_t *error_to_json(const struct error *err)
{
	return json_pack("{s:{s:s, s:o}}", "error", "code", error_info(err->kind)->code, "message",
			 json_text(err->message));
}

int error_from_json(const json_t *message, struct error *err)
{
	const json_t *error = json_object_get(message, "error");

	if (!json_is_object(error))
		return 0;
	error_set(err, error_kind_of_code(json_get_string(error, "code")), "%s",
		  json_get_string(error, "message"));
	return failure(err);
}
