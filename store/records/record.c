#include "store/records/record.h"

#include <math.h>

#include "store/records/verdict.h"

#define MANY_TARGETS 256
#define MAX_NAME_BYTES 512

struct known_target {
	char *text;
	struct target *target;
};

/* The parts of a line, in either version of the format. */
struct tvm_line {
	const struct py_node *input, *config, *result;
};

static void forget_targets(struct record_reader *reader, size_t kept)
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
		forget_targets(reader, 0);
}

void record_reader_free(struct record_reader *reader)
{
	arena_free(&reader->arena);
	forget_targets(reader, 0);
	free(reader->targets);
	pyjson_free(&reader->json);
	tvm_workload_free(&reader->workload);
}

static int find_target(struct record_reader *reader, const char *text, const struct target **out,
		       struct error *err)
{
	autotarget *target = NULL;
	char *copy;

	for (size_t i = reader->target_count; i-- > 0;) {
		*out = reader->targets[i].target;
		if (streq(reader->targets[i].text, text))
			return 0;
	}
	if (target_parse(text, &target, err) < 0)
		return failure(err);
	if (!array_reserve(&reader->targets, &reader->target_capacity, reader->target_count,
			   sizeof(*reader->targets)) ||
	    !(copy = strdup(text)))
		return fail_memory(err);
	*out = target;
	reader->targets[reader->target_count++] = (struct known_target){ copy, STEAL(target) };
	return 0;
}

static int keep(struct record_reader *reader, const struct text *text, const char **out,
		struct error *err)
{
	*out = text->failed ? NULL : xarena_strdup(&reader->arena, text_string(text));
	return *out ? 0 : fail_memory(err);
}

static int keep_timing(struct record_reader *reader, const struct timing *timing, struct rank *rank,
		       struct error *err)
{
	autotext text = { 0 };

	text_add_timing(&text, timing);
	return keep(reader, &text, &rank->timing, err);
}

/* A name is repeated in the macro of each of its items. */
static bool has_short_names(const struct py_node *knobs)
{
	for (const struct py_node *knob = knobs + 1; knob < py_next(knobs); knob = py_next(knob))
		if (py_item(knob, 0) && py_item(knob, 0)->length > MAX_NAME_BYTES)
			return false;
	return true;
}

static int split_tvm_line(const struct py_node *root, struct tvm_line *out, struct error *err)
{
	bool is_old = !py_member(root, "input");

	if (is_old && py_member(root, "i") && py_is(py_member(root, "v"), PY_STRING))
		return fail_input(err,
				  "it is an auto_scheduler record, and only AutoTVM's can be read");
	out->input = py_member(root, is_old ? "i" : "input");
	out->config = is_old ? py_item(out->input, 5) : py_member(root, "config");
	out->result = py_member(root, is_old ? "r" : "result");
	if (!py_item(out->input, 0) || !py_is(py_item(out->input, 1), PY_STRING) ||
	    !py_is(py_item(out->input, 2), PY_ARRAY))
		return fail_input(
			err,
			"it is no AutoTVM record: it lacks an input of [target, task, arguments]");
	if (!tvm_knobs(out->config))
		return fail_input(err, "it has no config with a list of knobs");
	if (!has_short_names(tvm_knobs(out->config)))
		return fail_input(err, "a knob's name is over %d bytes long", MAX_NAME_BYTES);
	if (!py_is_finite(out->config))
		return fail_input(err, "its config holds a number that is not finite");
	if (!py_is(py_item(out->result, 0), PY_ARRAY) || !py_is(py_item(out->result, 1), PY_NUMBER))
		return fail_input(err, "it has no result of [costs, error number]");
	return 0;
}

static int mean_cost(const struct py_node *costs, double *mean, struct error *err)
{
	*mean = 0;
	for (const struct py_node *cost = costs + 1; cost < py_next(costs); cost = py_next(cost)) {
		double seconds = cost->type == PY_NUMBER ? py_number(cost) : NAN;

		if (!(seconds > 0) || isinf(seconds))
			return fail_input(err, "it succeeded, but %.*s is no time above zero",
					  (int)MIN(cost->length, 40), cost->text);
		*mean += seconds;
	}
	*mean /= MAX(costs->count, 1);
	return isnormal(*mean) ? 0 : fail_input(err, "it succeeded, but has no time");
}

/* A failure, or a fallback config with no knobs, is kept for export but never answers. */
static int rank_tvm_line(struct record_reader *reader, const struct tvm_line *line,
			 struct rank *out, struct error *err)
{
	if (py_number(py_item(line->result, 1)) != 0)
		return 0;
	if (mean_cost(py_item(line->result, 0), &out->score, err) < 0)
		return failure(err);
	if (tvm_knobs(line->config)->count == 0)
		return 0;
	out->config = arena_strndup(&reader->arena, line->config->text, line->config->length);
	return out->config
		       ? keep_timing(reader, &(struct timing){ .seconds = out->score }, out, err)
		       : fail_memory(err);
}

static int read_tvm_line(struct record_reader *reader, struct record *out, struct error *err)
{
	const struct py_node *target, *arguments;
	autotext target_text = { 0 };
	struct tvm_line line;

	if (split_tvm_line(reader->json.nodes, &line, err) < 0)
		return failure(err);
	target = py_item(line.input, 0);
	arguments = py_item(line.input, 2);
	if (target->type == PY_STRING)
		text_add_py_string(&target_text, target);
	else
		text_add_bytes(&target_text, target->text, target->length);
	if (text_check(&target_text, err) < 0 ||
	    find_target(reader, text_string(&target_text), &out->target, err) < 0 ||
	    tvm_workload_set(&reader->workload, py_item(line.input, 1), arguments + 1,
			     arguments->count, err) < 0 ||
	    keep(reader, &reader->workload.task, &out->series.task, err) < 0 ||
	    keep(reader, &reader->workload.text, &out->series.shape, err) < 0)
		return failure(err);
	out->series.backend = "";
	out->series.shape_key.family = reader->workload.family;
	out->setup = (struct setup){ out->target->text, "", "", "autotvm", CACHE_WARM, { { 0 } } };
	return rank_tvm_line(reader, &line, &out->rank, err);
}

/* These are printed in warnings, each of which is one line. */
static int keep_name(struct record_reader *reader, const char **name, struct error *err)
{
	if (strlen(*name) > MAX_NAME_BYTES || has_control_character(*name))
		return fail_input(err, "a name is too long, or holds a control character");
	*name = xarena_strdup(&reader->arena, *name);
	return *name ? 0 : fail_memory(err);
}

static int keep_json(struct record_reader *reader, const json_t *json, const char **out,
		     struct error *err)
{
	autotext text = { 0 };

	text_add_json(&text, json, JSON_COMPACT);
	return keep(reader, &text, out, err);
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
	    find_target(reader, target, &out->target, err) < 0)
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
	return keep_json(reader, shape, &out->series.shape, err);
}

static const char *const result_fields[] = { "playoff", "score",   "config",  "seconds",
					     "figure",	"speedup", "reported" };

void record_copy_result(const json_t *from, json_t *to)
{
	for (size_t i = 0; i < ARRAY_SIZE(result_fields); i++)
		json_object_set(to, result_fields[i], json_object_get(from, result_fields[i]));
}

int record_read_result(struct record_reader *reader, json_t *json, struct record *out,
		       struct error *err)
{
	struct timing timing = { .figure = NAN };
	bool in_playoff = false;
	json_t *config = NULL;
	const struct field fields[] = {
		{ "playoff", FIELD_BOOL, &in_playoff, OPTIONAL },
		{ "score", FIELD_NUMBER, &out->rank.score, REQUIRED },
		{ "config", FIELD_OBJECT, &config, REQUIRED },
		{ "seconds", FIELD_NUMBER, &timing.seconds, OPTIONAL },
		{ "figure", FIELD_NUMBER, &timing.figure, OPTIONAL },
		{ "speedup", FIELD_NUMBER, &timing.speedup, OPTIONAL },
		{ "reported", FIELD_BOOL, &timing.reported, OPTIONAL },
	};

	if (json_read_fields(json, fields, ARRAY_SIZE(fields), err) < 0)
		return failure(err);
	timing.has_figure = !isnan(timing.figure);
	if (timing.has_figure && (timing.seconds != 0 || !backend_is_external(out->series.backend)))
		return fail_input(err, "only an external task has a figure, and then no time");
	if (!((timing.has_figure || timing.seconds > 0) && out->rank.score > 0 &&
	      timing.speedup < 1e15))
		return fail_input(err, "its time, score or speedup is impossible");
	out->rank.tier = in_playoff ? TIER_PLAYOFF : TIER_TRIAL;
	out->timing = timing;
	return keep_json(reader, config, &out->rank.config, err) < 0
		       ? failure(err)
		       : keep_timing(reader, &timing, &out->rank, err);
}

static int read_own_line(struct record_reader *reader, const char *line, struct record *out,
			 struct error *err)
{
	autojson *result = json_object();
	autojson *json = NULL;
	struct key key;

	if (json_parse(line, strlen(line), &json, err) < 0)
		return failure(err);
	record_copy_result(json, result);
	if (json_object_get(json, "verdict")) {
		out->is_verdict = true;
		out->series.backend = "";
		return verdict_key(json, &key, err);
	}
	for (size_t i = 0; i < ARRAY_SIZE(result_fields); i++)
		json_object_del(json, result_fields[i]);
	return record_read_series(reader, json, out, err) < 0
		       ? failure(err)
		       : record_read_result(reader, result, out, err);
}

static bool is_own_line(const struct py_node *root)
{
	return py_member(root, "family") || py_member(root, "verdict");
}

int record_read_line(struct record_reader *reader, const char *line, struct record *out,
		     struct error *err)
{
	struct arena_mark mark = arena_mark(&reader->arena);
	size_t target_count = reader->target_count;
	int status;

	*out = (struct record){ .line = xarena_strdup(&reader->arena, line),
				.rank.tier = TIER_TRIAL };
	if (!out->line)
		return fail_memory(err);
	status = is_own_line(reader->json.nodes) ? read_own_line(reader, line, out, err)
						 : read_tvm_line(reader, out, err);
	/* Only good lines lead to the reader being emptied, so a bad one must leave nothing. */
	if (status < 0) {
		arena_rewind(&reader->arena, mark);
		forget_targets(reader, target_count);
	}
	return status;
}

json_t *series_to_json(const struct series_info *info, const struct setup *setup)
{
	return json_pack(
		"{s:s, s:s, s:s, s:o, s:s, s:s, s:s, s:s, s:s, s:s}", "task", info->task, "backend",
		info->backend, "family", digest_hex(&info->shape_key.family).string, "sizes",
		sizes_to_json(&info->shape_key), "target", setup->target, "compiler",
		setup->compiler, "driver", setup->driver, "method", setup->method, "cache",
		cache_mode_name(setup->cache), "source", digest_hex(&setup->source).string);
}

int text_add_package_line(struct text *text, const struct series_info *info,
			  const struct setup *setup, const struct rank *rank, struct error *err)
{
	autojson *head = series_to_json(info, setup);

	if (json_put(head, "playoff", json_boolean(rank->tier == TIER_PLAYOFF), err) < 0)
		return failure(err);
	text_add(text, "{");
	text_add_json(text, head, JSON_COMPACT | JSON_EMBED);
	text_printf(text, ",\"shape\":%s,\"config\":%s,%s,\"score\":", info->shape, rank->config,
		    rank->timing);
	text_add_real(text, rank->score);
	text_add(text, "}");
	return text_check(text, err);
}
