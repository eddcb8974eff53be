#include "protocol/answer.h"

#include <math.h>

static const char *const match_names[] = { "default", "kind", "key", "device", "model", "exact" };
static const char *const staleness_names[] = { "source", "compiler", "driver" };

const char *match_name(enum match match)
{
	return match_names[match];
}

int match_parse(const char *name, enum match *out, struct error *err)
{
	int found = name_index(match_names, ARRAY_SIZE(match_names), name);

	if (found <= MATCH_DEFAULT)
		return fail_input(
			err, "require must be kind, key, device, model or exact, not '%s'", name);
	*out = (enum match)found;
	return 0;
}

int answer_require(const struct answer *answer, enum match required, struct error *err)
{
	const char *level = match_name(required);

	if (answer->match == MATCH_DEFAULT && required > MATCH_DEFAULT)
		return fail(err, ERR_NO_ANSWER,
			    "a match by '%s' is required, but there is no usable record", level);
	if (answer->match < MIN(required, MATCH_MODEL))
		return fail(err, ERR_NO_ANSWER,
			    "a match by '%s' is required, but the best record matches by %s only",
			    level, match_name(answer->match));
	if (required == MATCH_EXACT && !answer->exact_shape)
		return fail(err, ERR_NO_ANSWER,
			    "an exact match is required, but the best record is for another shape");
	if (required == MATCH_EXACT && answer->stale)
		return fail(
			err, ERR_NO_ANSWER,
			"an exact match is required, but the best record is stale: its %s differs",
			staleness_names[__builtin_ctz(answer->stale)]);
	return 0;
}

int answer_json_require(const json_t *answer, enum match required, struct error *err)
{
	int match = name_index(match_names, MATCH_EXACT, json_get_string(answer, "match"));

	return answer_require(&(struct answer){ .match = (enum match)MAX(match, 0),
						.exact_shape = json_get_bool(answer, "exact_shape"),
						.stale = answer_json_staleness(answer) },
			      required, err);
}

unsigned answer_json_staleness(const json_t *answer)
{
	unsigned stale = 0;
	json_t *name;
	size_t i;

	json_array_foreach(json_object_get(answer, "stale"), i, name) {
		int bit = name_index(staleness_names, ARRAY_SIZE(staleness_names),
				     json_string_value(name));

		stale |= bit < 0 ? 0 : 1U << bit;
	}
	return stale;
}

int answer_json_set_staleness(json_t *answer, unsigned stale, struct error *err)
{
	autojson *names = json_array();

	if (streq(json_get_string(answer, "match"), match_name(MATCH_DEFAULT)))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(staleness_names); i++)
		if (stale & 1U << i && json_push(names, json_string(staleness_names[i]), err) < 0)
			return failure(err);
	return json_put(answer, "stale", STEAL(names), err);
}

static void add_string(struct text *text, const char *key, const char *string)
{
	text_add(text, key);
	if (string && *string)
		text_add_quoted(text, string);
	else
		text_add(text, "null");
}

/* Written by hand, since building and dumping a jansson tree would double a query's cost. */
void text_add_answer(struct text *text, const struct answer *answer)
{
	const char *separator = "\"";

	text_add(text, "{\"config\":");
	text_add(text, answer->config);
	add_string(text, ",\"match\":", match_name(answer->match));
	text_add(text, answer->exact_shape ? ",\"exact_shape\":true" : ",\"exact_shape\":false");
	text_add(text, ",\"stale\":[");
	for (size_t i = 0; i < ARRAY_SIZE(staleness_names); i++) {
		if (answer->stale & 1U << i) {
			text_printf(text, "%s%s\"", separator, staleness_names[i]);
			separator = ",\"";
		}
	}
	text_add(text, "],");
	text_add(text, answer->timing ? answer->timing : "\"seconds\":null,\"speedup\":null");
	if (answer->traits)
		text_add(text, answer->traits);
	if (answer->adapted)
		text_add(text, ",\"adapted\":true");
	if (answer->skipped) {
		autojson *reason = json_text(answer->skipped);

		text_add(text, ",\"skipped\":");
		text_add_json(text, reason, 0);
	}
	add_string(text, ",\"origin\":{\"target\":", answer->target);
	add_string(text, ",\"package\":", answer->package);
	if (answer->version)
		add_string(text, ",\"version\":", answer->version);
	text_add(text, ",\"shape\":");
	text_add(text, answer->shape && *answer->shape ? answer->shape : "null");
	add_string(text, ",\"method\":", answer->method);
	add_string(text, ",\"compiler\":", answer->compiler);
	add_string(text, ",\"driver\":", answer->driver);
	text_add(text, "}}");
}

void text_add_timing(struct text *text, const struct timing *timing)
{
	text_add(text, timing->has_figure ? "\"seconds\":null,\"figure\":" : "\"seconds\":");
	text_add_real(text, timing->has_figure ? timing->figure : timing->seconds);
	text_add(text, ",\"speedup\":");
	if (timing->speedup > 0)
		text_add_real(text, round(timing->speedup * 1e4) / 1e4);
	else
		text_add(text, "null");
	if (timing->reported)
		text_add(text, ",\"reported\":true");
}

int text_add_default_answer(struct text *text, const struct workload *workload,
			    const struct filter *filter, const char *skipped, struct error *err)
{
	autotext dump = { 0 };
	autotext traits = { 0 };
	autojson *json = NULL;
	struct config config, plain;

	if (workload_default(workload, &plain, err) < 0 ||
	    filter_default(filter, workload, &config, err) < 0)
		return err->kind == ERR_NO_ANSWER ? fail_at(err, "there is no usable record")
						  : failure(err);
	json = config_to_json(workload, &config);
	text_add_json(&dump, json, JSON_COMPACT);
	text_add_traits(&traits, workload, &config);
	if (text_check(&dump, err) < 0 || text_check(&traits, err) < 0)
		return failure(err);
	text_add_answer(text, &(struct answer){ .config = dump.data,
						.traits = traits.data,
						.adapted = !config_equal(&config, &plain),
						.skipped = skipped });
	return 0;
}
