#include "protocol/answer.h"

#include <inttypes.h>
#include <math.h>

static const char *const match_names[] = { "default", "kind", "key", "device", "model", "exact" };
static const char *const staleness_names[] = { "source", "compiler", "driver" };

void answer_free(struct answer *answer)
{
	json_decref(answer->config);
	free(answer->skipped);
	regions_free(&answer->regions);
	json_decref(answer->json);
}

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

const char *staleness_name(unsigned stale)
{
	return staleness_names[__builtin_ctz(stale)];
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
			staleness_name(answer->stale));
	return 0;
}

static bool find_properties(const struct workload *workload, const struct config *config,
			    struct config_properties *out)
{
	struct error ignored;

	return !workload->task->is_external && properties_of(workload, config, out, &ignored) == 0;
}

int answer_set_config(struct answer *answer, const struct workload *workload,
		      const struct config *config, struct error *err)
{
	answer->has_properties = find_properties(workload, config, &answer->properties);
	return json_give(&answer->config, config_to_json(workload, config), err);
}

int answer_set_default(struct answer *answer, const struct workload *workload,
		       const struct filter *filter, struct error *err)
{
	struct config config, plain;

	if (workload_default(workload, &plain, err) < 0 ||
	    filter_default(filter, workload, &config, err) < 0)
		return err->kind == ERR_NO_ANSWER ? fail_at(err, "there is no usable record")
						  : failure(err);
	answer->adapted = !config_equal(&config, &plain);
	return answer_set_config(answer, workload, &config, err);
}

/* Rounded outwards, so that it still holds what it held. Rounding it again changes nothing. */
static void add_interval(struct text *text, struct interval interval)
{
	text_add(text, ",\"speedup_interval\":[");
	text_add_real(text, fmax(floor(interval.low * 1e4 * (1 + 1e-12)), 1) / 1e4);
	text_add(text, ",");
	text_add_real(text, ceil(interval.high * 1e4 * (1 - 1e-12)) / 1e4);
	text_add(text, "]");
}

void text_add_timing(struct text *text, const struct timing *timing)
{
	text_add(text, timing->has_figure ? "\"seconds\":null,\"figure\":" : "\"seconds\":");
	if (timing->has_figure || timing->seconds > 0)
		text_add_real(text, timing->has_figure ? timing->figure : timing->seconds);
	else
		text_add(text, "null");
	text_add(text, ",\"speedup\":");
	if (timing->speedup > 0)
		text_add_real(text, round(timing->speedup * 1e4) / 1e4);
	else
		text_add(text, "null");
	if (interval_is_set(timing->speedup_interval))
		add_interval(text, timing->speedup_interval);
	if (timing->reported)
		text_add(text, ",\"reported\":true");
}

json_t *printed_timing_to_json(const char *printed)
{
	autofree char *object = format_string("{%s}", printed);

	return json_loads(object, 0, NULL);
}

struct timing timing_from_json(const json_t *json)
{
	return (struct timing){ .seconds = json_get_number(json, "seconds"),
				.speedup = json_get_number(json, "speedup"),
				.reported = json_get_bool(json, "reported"),
				.has_figure = json_is_number(json_object_get(json, "figure")),
				.figure = json_get_number(json, "figure"),
				.speedup_interval = interval_from_json(
					json_object_get(json, "speedup_interval")) };
}

static void add_properties(struct text *text, struct config_properties properties)
{
	text_printf(text, ",\"workspace_bytes\":%" PRId64 ",\"reproducible\":%s",
		    properties.workspace_bytes, properties.reproducible ? "true" : "false");
}

void text_add_config_properties(struct text *text, const struct workload *workload,
				const struct config *config)
{
	struct config_properties properties;

	if (find_properties(workload, config, &properties))
		add_properties(text, properties);
}

static void add_string(struct text *text, const char *key, const char *string)
{
	text_add(text, key);
	if (string && *string)
		text_add_quoted(text, string);
	else
		text_add(text, "null");
}

static void add_value(struct text *text, const char *key, const char *printed, const json_t *json)
{
	text_add(text, key);
	if (printed && *printed)
		text_add(text, printed);
	else if (json)
		text_add_json(text, json, JSON_COMPACT);
	else
		text_add(text, "null");
}

static void add_origin(struct text *text, const struct answer *answer)
{
	const struct answer_origin *origin = &answer->origin;

	add_string(text, ",\"origin\":{\"target\":", origin->target);
	add_string(text, ",\"package\":", origin->package);
	if (origin->package && *origin->package)
		add_string(text, ",\"version\":", origin->version);
	add_value(text, ",\"shape\":", answer->printed.shape, origin->shape);
	add_string(text, ",\"method\":", origin->method);
	add_string(text, ",\"compiler\":", origin->compiler);
	add_string(text, ",\"driver\":", origin->driver);
	text_add(text, "}}");
}

static void add_regions(struct text *text, const struct regions *regions)
{
	autojson *fields = json_object();
	struct error ignored;

	text->failed |= regions_to_json(regions, fields, &ignored) < 0;
	text_add(text, ",");
	text_add_json(text, fields, JSON_COMPACT | JSON_EMBED);
}

/* Written by hand, since building and dumping a jansson tree would double a query's cost. */
void text_add_answer(struct text *text, const struct answer *answer)
{
	add_value(text, "{\"config\":", answer->printed.config, answer->config);
	add_string(text, ",\"match\":", match_name(answer->match));
	text_add(text, answer->exact_shape ? ",\"exact_shape\":true" : ",\"exact_shape\":false");
	text_add(text, ",\"stale\":[");
	for (unsigned rest = answer->stale; rest; rest &= rest - 1)
		add_string(text, rest == answer->stale ? "" : ",", staleness_name(rest));
	text_add(text, "],");
	if (answer->printed.timing)
		text_add(text, answer->printed.timing);
	else if (answer->match == MATCH_DEFAULT)
		text_add(text, "\"seconds\":null,\"speedup\":null");
	else
		text_add_timing(text, &answer->timing);
	if (answer->printed.properties)
		text_add(text, answer->printed.properties);
	else if (answer->has_properties)
		add_properties(text, answer->properties);
	if (answer->adapted)
		text_add(text, ",\"adapted\":true");
	if (answer->skipped) {
		autojson *reason = json_text(answer->skipped);

		text_add(text, ",\"skipped\":");
		text_add_json(text, reason, 0);
	}
	if (answer->regions.count > 0)
		add_regions(text, &answer->regions);
	add_origin(text, answer);
}

static unsigned staleness_from_json(const json_t *names)
{
	unsigned stale = 0;
	json_t *name;
	size_t i;

	json_array_foreach(names, i, name) {
		int bit = name_index(staleness_names, ARRAY_SIZE(staleness_names),
				     json_string_value(name));

		stale |= bit < 0 ? 0 : 1U << bit;
	}
	return stale;
}

static struct answer_origin origin_from_json(const json_t *json)
{
	return (struct answer_origin){ .target = json_get_string(json, "target"),
				       .package = json_get_string(json, "package"),
				       .version = json_get_string(json, "version"),
				       .shape = json_object_get(json, "shape"),
				       .method = json_get_string(json, "method"),
				       .compiler = json_get_string(json, "compiler"),
				       .driver = json_get_string(json, "driver") };
}

int answer_from_json(json_t *json, struct answer *out, struct error *err)
{
	int match = name_index(match_names, MATCH_EXACT, json_get_string(json, "match"));
	const char *skipped = json_get_string(json, "skipped");
	json_t *config = json_object_get(json, "config");
	char *copy;

	if (!json_is_object(config))
		return fail_input(err, "\"answer\" has no config");
	copy = *skipped ? strdup(skipped) : NULL;
	if (*skipped && !copy)
		return fail_memory(err);
	*out = (struct answer){
		.config = json_incref(config),
		.match = (enum match)MAX(match, MATCH_DEFAULT),
		.exact_shape = json_get_bool(json, "exact_shape"),
		.stale = staleness_from_json(json_object_get(json, "stale")),
		.timing = timing_from_json(json),
		.has_properties = json_is_boolean(json_object_get(json, "reproducible")),
		.properties = { json_get_integer(json, "workspace_bytes"),
				json_get_bool(json, "reproducible") },
		.adapted = json_get_bool(json, "adapted"),
		.skipped = copy,
		.origin = origin_from_json(json_object_get(json, "origin")),
		.json = json_incref(json),
	};
	return regions_from_json(json, &out->regions, err);
}

static json_t *staleness_to_json(unsigned stale)
{
	json_t *names = json_array();

	for (; stale; stale &= stale - 1)
		json_array_append_new(names, json_string(staleness_name(stale)));
	return names;
}

json_t *answer_to_json(const struct answer *answer)
{
	autotext text = { 0 };
	json_t *json;

	if (!answer->json) {
		text_add_answer(&text, answer);
		return json_parse_leniently(text_string(&text), text.length);
	}
	json = json_copy(answer->json);
	if (answer->match != MATCH_DEFAULT)
		json_object_set_new(json, "stale", staleness_to_json(answer->stale));
	return json;
}

int answer_copy(const struct answer *answer, struct answer *out, struct error *err)
{
	autojson *json = answer_to_json(answer);

	return answer_from_json(json, out, err);
}
