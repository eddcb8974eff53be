#include "protocol/explanation.h"

void explanation_free(struct explanation *explanation)
{
	answer_free(&explanation->answer);
	json_decref(explanation->held);
	arena_free(&explanation->arena);
}

const char *explanation_keep(struct explanation *explanation, const char *string)
{
	return string ? xarena_strdup(&explanation->arena, string) : NULL;
}

json_t *explanation_hold(struct explanation *explanation, json_t *value)
{
	if (!explanation->held)
		explanation->held = json_array();
	json_array_append_new(explanation->held, value);
	return value;
}

static json_t *config_to_explained_json(const struct explained_config *config)
{
	autotext timing = { 0 };
	json_t *json;

	text_add_timing(&timing, &config->timing);
	json = printed_timing_to_json(text_string(&timing));
	json_object_set(json, "config", config->config);
	if (config->reason)
		json_object_set_new(json, "reason", json_text(config->reason));
	return json;
}

static void put_verdict(json_t *json, const struct explained_record *record)
{
	json_t *skipped = json_array();

	for (size_t i = 0; i < record->skipped_count; i++)
		json_array_append_new(skipped, config_to_explained_json(&record->skipped[i]));
	json_object_set_new(json, "verdict", json_text(record->verdict));
	json_object_set_new(json, "skipped", skipped);
	if (record->best.config)
		json_object_set_new(json, "best", config_to_explained_json(&record->best));
}

static json_t *difference_to_json(const struct difference *difference)
{
	return json_pack("{s:o, s:o, s:o}", "field", json_text(difference->field), "asked",
			 json_text(difference->asked), "stored", json_text(difference->stored));
}

static json_t *record_to_json(const struct explained_record *record)
{
	json_t *differences = json_array();
	json_t *json = json_pack("{s:o, s:o, s:o, s:O?, s:o}", "target", json_text(record->target),
				 "package", json_text_or_null(record->package), "method",
				 json_text(record->method), "shape", record->shape, "differences",
				 differences);

	for (size_t i = 0; i < record->difference_count; i++)
		json_array_append_new(differences, difference_to_json(&record->differences[i]));
	if (record->verdict)
		put_verdict(json, record);
	return json;
}

static json_t *records_to_json(const struct explained_records *records)
{
	json_t *list = json_array();

	for (size_t i = 0; i < records->count; i++)
		json_array_append_new(list, record_to_json(records->items[i]));
	return list;
}

static json_t *level_to_json(const struct explained_level *level)
{
	return json_pack("{s:s, s:o, s:o}", "match", match_name(level->match), "name",
			 json_text(level->name), "records", records_to_json(&level->records));
}

static json_t *donor_to_json(const struct explained_donor *donor)
{
	return json_pack("{s:o, s:o, s:f, s:f, s:b}", "target", json_text(donor->target), "package",
			 json_text_or_null(donor->package), "weight", donor->weight, "share",
			 donor->share, "estimated", donor->is_estimate);
}

json_t *explanation_to_json(const struct explanation *explanation)
{
	const struct answer *answer = explanation->has_answer ? &explanation->answer : NULL;
	json_t *levels = json_array(), *donors = json_array();
	json_t *json = json_pack("{s:o, s:o, s:o, s:o}", "target", json_text(explanation->target),
				 "levels", levels, "donors", donors, "near",
				 records_to_json(&explanation->near));

	for (size_t i = 0; i < explanation->level_count; i++)
		json_array_append_new(levels, level_to_json(&explanation->levels[i]));
	for (size_t i = 0; i < explanation->donor_count; i++)
		json_array_append_new(donors, donor_to_json(&explanation->donors[i]));
	if (explanation->error.kind)
		json_object_update_new(json, error_to_json(&explanation->error));
	json_object_set_new(json, "exact", json_boolean(answer && answer_is_exact(answer)));
	json_object_set_new(json, "answer", answer ? answer_to_json(answer) : json_null());
	return json;
}

json_t *explanation_to_advised_json(const struct explanation *explanation)
{
	json_t *json = explanation_to_json(explanation);

	if (explanation->locked)
		json_object_set_new(json, "locked", answer_to_json(explanation->locked));
	json_object_set_new(json, "advice", json_text_or_null(explanation->advice));
	return json;
}

static const char *string_or_null(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

static struct explained_config config_from_explained_json(const json_t *json)
{
	return (struct explained_config){ json_object_get(json, "config"), timing_from_json(json),
					  string_or_null(json, "reason") };
}

static void record_from_json(const json_t *json, struct explained_record *out)
{
	const json_t *differences = json_object_get(json, "differences");
	const json_t *skipped = json_object_get(json, "skipped");

	*out = (struct explained_record){
		.target = json_get_string(json, "target"),
		.method = json_get_string(json, "method"),
		.package = string_or_null(json, "package"),
		.shape = json_object_get(json, "shape"),
		.difference_count = MIN(json_array_size(differences), MAX_DIFFERENCES_EXPLAINED),
		.verdict = string_or_null(json, "verdict"),
		.best = config_from_explained_json(json_object_get(json, "best")),
		.skipped_count = MIN(json_array_size(skipped), MAX_SKIPS_EXPLAINED),
	};
	for (size_t i = 0; i < out->difference_count; i++) {
		const json_t *item = json_array_get(differences, i);

		out->differences[i] = (struct difference){ json_get_string(item, "field"),
							   json_get_string(item, "asked"),
							   json_get_string(item, "stored") };
	}
	for (size_t i = 0; i < out->skipped_count; i++)
		out->skipped[i] = config_from_explained_json(json_array_get(skipped, i));
}

static void records_from_json(const json_t *list, struct arena *arena,
			      struct explained_records *out)
{
	out->count = MIN(json_array_size(list), MAX_RECORDS_EXPLAINED);
	for (size_t i = 0; i < out->count; i++) {
		out->items[i] = xarena_alloc(arena, 1, sizeof(*out->items[i]));
		record_from_json(json_array_get(list, i), out->items[i]);
	}
}

static void level_from_json(const json_t *json, struct arena *arena, struct explained_level *out)
{
	struct error ignored;

	match_parse(json_get_string(json, "match"), &out->match, &ignored);
	out->name = json_get_string(json, "name");
	records_from_json(json_object_get(json, "records"), arena, &out->records);
}

static struct explained_donor donor_from_json(const json_t *json)
{
	return (struct explained_donor){ .target = json_get_string(json, "target"),
					 .package = string_or_null(json, "package"),
					 .weight = json_get_number(json, "weight"),
					 .share = json_get_number(json, "share"),
					 .is_estimate = json_get_bool(json, "estimated") };
}

void explanation_from_json(json_t *json, struct explanation *out)
{
	const json_t *levels = json_object_get(json, "levels");
	const json_t *donors = json_object_get(json, "donors");
	struct error ignored;

	explanation_hold(out, json_incref(json));
	out->target = json_get_string(json, "target");
	out->level_count = MIN(json_array_size(levels), MAX_LEVELS_EXPLAINED);
	for (size_t i = 0; i < out->level_count; i++)
		level_from_json(json_array_get(levels, i), &out->arena, &out->levels[i]);
	out->donor_count = MIN(json_array_size(donors), MAX_DONORS);
	for (size_t i = 0; i < out->donor_count; i++)
		out->donors[i] = donor_from_json(json_array_get(donors, i));
	records_from_json(json_object_get(json, "near"), &out->arena, &out->near);
	out->has_answer =
		answer_from_json(json_object_get(json, "answer"), &out->answer, &ignored) == 0;
	error_from_json(json, &out->error);
}
