#include "protocol/workload_words.h"

static int string_or_object_from_json(const char *field, json_t *json, const char **string,
				      json_t **object, struct error *err)
{
	*string = json_string_value(json);
	*object = json_is_object(json) ? json : NULL;
	return json && !*string && !*object
		       ? fail_input(err, "\"%s\" must be a string or an object", field)
		       : 0;
}

int workload_words_from_json(struct workload_words *words, json_t *task, json_t *shape,
			     json_t *target, struct error *err)
{
	if (string_or_object_from_json("task", task, &words->task_name, &words->task_definition,
				       err) < 0 ||
	    string_or_object_from_json("shape", shape, &words->shape_pairs, &words->shape_object,
				       err) < 0)
		return failure(err);
	return string_or_object_from_json("target", target, &words->target_text,
					  &words->target_object, err);
}
