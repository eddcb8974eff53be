#include "store/records/record.h"

#include <math.h>

#include "task/target/parse.h"

#define MANY_TARGETS 256

struct known_target {
	char *text;
	struct target *target;
};

void record_reader_trim_targets(struct record_reader *reader, size_t kept)
{
	for (; reader->target_count > kept; reader->target_count--) {
		free(reader->targets[reader->target_count - 1].text);
		target_free(reader->targets[reader->target_count - 1].target);
	}
}

void record_reader_empty(struct record_reader *reader)
{
	arena_free(&reader->arena);
	if (reader->target_count > MANY_TARGETS)
		record_reader_trim_targets(reader, 0);
}

void record_reader_free(struct record_reader *reader)
{
	arena_free(&reader->arena);
	record_reader_trim_targets(reader, 0);
	free(reader->targets);
}

int record_reader_find_target(struct record_reader *reader, const char *text,
			      const struct target **out, struct error *err)
{
	autotarget *target = NULL;

	for (size_t i = reader->target_count; i-- > 0;) {
		*out = reader->targets[i].target;
		if (streq(reader->targets[i].text, text))
			return 0;
	}
	if (target_parse(text, &target, err) < 0)
		return failure(err);
	array_grow(&reader->targets, &reader->target_capacity, reader->target_count,
		   sizeof(*reader->targets));
	*out = target;
	reader->targets[reader->target_count++] =
		(struct known_target){ xstrdup(text), STEAL(target) };
	return 0;
}

const char *record_reader_keep_timing(struct record_reader *reader, const struct timing *timing)
{
	autotext text = { 0 };

	text_add_timing(&text, timing);
	return xarena_strdup(&reader->arena, text.data);
}

static const char *keep_json(struct record_reader *reader, const json_t *json)
{
	autotext text = { 0 };

	text_add_json(&text, json, JSON_COMPACT);
	return xarena_strdup(&reader->arena, text_string(&text));
}

/* These are printed in warnings, each of which is one line. */
static int keep_name(struct record_reader *reader, const char **name, struct error *err)
{
	if (strlen(*name) > MAX_NAME_BYTES || has_control_character(*name))
		return fail_input(err, "a name is too long, or holds a control character");
	*name = xarena_strdup(&reader->arena, *name);
	return 0;
}

int record_read_series(struct record_reader *reader, json_t *json, struct record *out,
		       struct error *err)
{
	const char *family = "", *target = "", *cache = "", *source = "";
	json_t *sizes = NULL, *shape = NULL;
	const struct field fields[] = {
		{ "task", FIELD_STRING, &out->series.task, REQUIRED },
		{ "backend", FIELD_STRING, &out->series.backend, REQUIRED },
		{ "family", FIELD_STRING, &family, REQUIRED },
		{ "sizes", FIELD_ARRAY, &sizes, REQUIRED },
		{ "shape", FIELD_OBJECT, &shape, REQUIRED },
		{ "target", FIELD_STRING, &target, REQUIRED },
		{ "compiler", FIELD_STRING, &out->setup.compiler, REQUIRED },
		{ "driver", FIELD_STRING, &out->setup.driver, REQUIRED },
		{ "method", FIELD_STRING, &out->setup.method, REQUIRED },
		{ "cache", FIELD_STRING, &cache, REQUIRED },
		{ "source", FIELD_STRING, &source, REQUIRED },
	};

	if (json_read_fields(json, fields, ARRAY_SIZE(fields), err) < 0 ||
	    digest_parse("family", family, &out->series.shape_key.family, err) < 0 ||
	    sizes_from_json(sizes, &out->series.shape_key, err) < 0 ||
	    digest_parse("source", source, &out->setup.source, err) < 0 ||
	    cache_mode_parse(cache, &out->setup.cache, err) < 0 ||
	    record_reader_find_target(reader, target, &out->target, err) < 0)
		return failure(err);
	if (!backend_kind_find(out->series.backend))
		return fail_input(err, "'%s' is no back end", out->series.backend);
	out->setup.target = out->target->text;
	if (keep_name(reader, &out->series.task, err) < 0 ||
	    keep_name(reader, &out->series.backend, err) < 0 ||
	    keep_name(reader, &out->setup.compiler, err) < 0 ||
	    keep_name(reader, &out->setup.driver, err) < 0 ||
	    keep_name(reader, &out->setup.method, err) < 0)
		return failure(err);
	out->series.shape = keep_json(reader, shape);
	return 0;
}

json_t *record_copy_result(const json_t *json)
{
	static const char *const names[] = { "playoff", "score",   "config",	       "seconds",
					     "figure",	"speedup", "speedup_interval", "reported" };
	json_t *result = json_object();

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (json_object_get(json, names[i]))
			json_object_set(result, names[i], json_object_get(json, names[i]));
	return result;
}

int record_read_result(struct record_reader *reader, json_t *json, struct record *out,
		       struct error *err)
{
	struct timing timing = { .figure = NAN };
	bool in_playoff = false;
	json_t *config = NULL, *interval = NULL;
	const struct field fields[] = {
		{ "playoff", FIELD_BOOL, &in_playoff, OPTIONAL },
		{ "score", FIELD_NUMBER, &out->rank.score, REQUIRED },
		{ "config", FIELD_OBJECT, &config, REQUIRED },
		{ "seconds", FIELD_NUMBER, &timing.seconds, OPTIONAL },
		{ "figure", FIELD_NUMBER, &timing.figure, OPTIONAL },
		{ "speedup", FIELD_NUMBER, &timing.speedup, OPTIONAL },
		{ "speedup_interval", FIELD_ARRAY, &interval, OPTIONAL },
		{ "reported", FIELD_BOOL, &timing.reported, OPTIONAL },
	};

	if (json_read_fields(json, fields, ARRAY_SIZE(fields), err) < 0)
		return failure(err);
	timing.has_figure = !isnan(timing.figure);
	timing.speedup_interval = interval_from_json(interval);
	if (interval &&
	    !(interval_is_set(timing.speedup_interval) && timing.speedup_interval.high < 1e15))
		return fail_input(err, "its speedup_interval is impossible");
	if (timing.has_figure && (timing.seconds != 0 || !backend_is_external(out->series.backend)))
		return fail_input(err, "only an external task has a figure, and then no time");
	if (!((timing.has_figure || timing.seconds > 0) && out->rank.score > 0 &&
	      timing.speedup < 1e15))
		return fail_input(err, "its time, score or speedup is impossible");
	out->rank.tier = in_playoff ? TIER_PLAYOFF : TIER_TRIAL;
	out->timing = timing;
	out->rank.config = keep_json(reader, config);
	out->rank.timing = record_reader_keep_timing(reader, &timing);
	return 0;
}

json_t *series_to_json(const struct series_info *info, const struct setup *setup)
{
	return json_pack("{s:o, s:o, s:s, s:o, s:o, s:o, s:o, s:o, s:s, s:s}", "task",
			 json_text(info->task), "backend", json_text(info->backend), "family",
			 digest_hex(&info->shape_key.family).string, "sizes",
			 sizes_to_json(&info->shape_key), "target", json_text(setup->target),
			 "compiler", json_text(setup->compiler), "driver", json_text(setup->driver),
			 "method", json_text(setup->method), "cache", cache_mode_name(setup->cache),
			 "source", digest_hex(&setup->source).string);
}
