#include "task/target/target.h"

#include <ctype.h>

const char *target_attribute(const struct target *target, const char *name)
{
	for (size_t i = 0; i < target->attribute_count; i++)
		if (streq(target->attributes[i].name, name))
			return target->attributes[i].value;
	return NULL;
}

bool target_has_key(const struct target *target, const char *key)
{
	return name_index(target->keys, target->key_count, key) >= 0;
}

/* A number stays one, unless that would change its spelling. */
static json_t *attribute_to_json(const char *value)
{
	bool plain = (value[0] >= '1' && value[0] <= '9') || streq(value, "0");
	int64_t integer;

	return plain && parse_integer(value, &integer) ? json_integer(integer) : json_text(value);
}

json_t *target_to_json(const struct target *target)
{
	json_t *keys = json_array();
	json_t *json = json_pack("{s:s, s:o, s:o, s:o}", "kind", target->kind, "device",
				 json_text_or_null(target->device), "model",
				 json_text(target->model), "keys", keys);

	for (size_t i = 0; i < target->key_count; i++)
		json_array_append_new(keys, json_text(target->keys[i]));
	for (size_t i = 0; i < target->attribute_count; i++)
		json_object_set_new(json, target->attributes[i].name,
				    attribute_to_json(target->attributes[i].value));
	return json;
}

void target_free(struct target *target)
{
	if (target)
		arena_free(&target->arena);
	free(target);
}

void text_add_model(struct text *text, const char *name)
{
	bool started = false, gap = false;

	for (; *name; name++) {
		if (after_prefix(name, "(R)") || after_prefix(name, "(TM)") ||
		    after_prefix(name, "(tm)")) {
			name = strchr(name, ')');
		} else if (isalnum((unsigned char)*name)) {
			text_printf(text, "%s%c", started && gap ? "-" : "",
				    tolower((unsigned char)*name));
			started = true;
			gap = false;
		} else {
			gap = true;
		}
	}
}
