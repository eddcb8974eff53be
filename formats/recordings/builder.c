#include "formats/recordings/builder.h"

#include <ctype.h>
#include <math.h>

#include "base/memory.h"
#include "formats/recordings/objective.h"
#include "store/records/recorded_tasks.h"
#include "task/builtin_path.h"
#include "task/load/load.h"
#include "task/target/gpu.h"
#include "task/target/parse.h"

/* As JSON in memory, a value takes about 100 bytes, and the rest of a record as much as ten. */
#define MAX_VALUES 10000000
#define VALUES_PER_RECORD 10

#define STAND_IN_NAME "recording"

/* The first whose word is in a device's name decides. */
static const struct maker {
	const char *word, *kind;
} makers[] = {
	{ "nvidia", "cuda" },	{ "geforce", "cuda" }, { "tesla", "cuda" },    { "quadro", "cuda" },
	{ "titan", "cuda" },	{ "radeon", "rocm" },  { "instinct", "rocm" }, { "gfx", "rocm" },
	{ "ryzen", "ext_dev" }, { "epyc", "ext_dev" }, { "amd", "rocm" },
};

static void builder_free(struct recording_builder *builder)
{
	text_free(&builder->facts.kernel);
	text_free(&builder->facts.device);
	text_free(&builder->facts.target);
	text_free(&builder->facts.objective);
	text_free(&builder->facts.unit);
	json_decref(builder->facts.shape);
	json_decref(builder->facts.sizes);
	json_decref(builder->facts.param_names);
	json_decref(builder->first_config);
	json_decref(builder->by_config);
	recording_free(&builder->made);
}

int recording_choose_goal(struct recording_builder *builder)
{
	struct recording_facts *facts = &builder->facts;
	const char *stated = builder->hints->goal ? builder->hints->goal : facts->stated_goal;

	builder->has_goal = true;
	if (facts->objective.length == 0)
		text_add(&facts->objective, "time");
	make_one_line(facts->objective.data);
	if (objective_goal(facts->objective.data, text_string(&facts->unit), stated, &facts->goal,
			   builder->err) < 0)
		return failure(builder->err);
	if (facts->goal != GOAL_TIME || !is_run_time(facts->objective.data))
		builder->made.objective = xstrdup(facts->objective.data);
	return 0;
}

/* 1, 1.0 and true are one value, and "1" is another. */
static void add_to_key(struct text *key, struct value value)
{
	int64_t integer;

	text_add(key, value.kind == VALUE_STRING ? "\n'" : "\n");
	text_add_value(key, value_to_integer(value, &integer) ? value_integer(integer) : value);
}

/* The values, in the order of the first config's. */
static int spell_config(const struct recording_builder *builder, json_t *config, struct text *key)
{
	json_t *first = builder->first_config ? builder->first_config : config, *unused;
	struct value value;
	const char *name;

	if (json_object_size(config) == 0)
		return fail_input(builder->err, "it has no parameters");
	if (!have_same_keys(first, config))
		return fail_input(builder->err, "it has other parameters than the first record");
	json_object_foreach(first, name, unused) {
		if (!value_from_json(json_object_get(config, name), &value))
			return fail_input(builder->err, "its %.100s is no number or string", name);
		if (value.kind == VALUE_STRING && !fits_macro(value.string))
			return fail_input(builder->err,
					  "its %.100s holds a line break, a backslash or a comment",
					  name);
		add_to_key(key, value);
	}
	return 0;
}

static json_t *trial_of(json_t *config, const struct outcome *outcome)
{
	const char *status = trial_status_name(outcome->status);

	if (outcome->status != TRIAL_OK)
		return json_pack("{s:O, s:s, s:n, s:o}", "config", config, "status", status,
				 "seconds", "reason", json_text(outcome->reason));
	if (outcome->has_figure)
		return json_pack("{s:O, s:s, s:f}", "config", config, "status", status, "figure",
				 outcome->figure);
	return json_pack("{s:O, s:s, s:f, s:o*, s:o*}", "config", config, "status", status,
			 "seconds", outcome->seconds, "spread",
			 outcome->samples > 1 ? json_real(outcome->spread) : NULL, "samples",
			 outcome->samples > 0 ? json_integer(outcome->samples) : NULL);
}

static int count_values(struct recording_builder *builder, size_t number, size_t count)
{
	builder->values += count + VALUES_PER_RECORD;
	if (builder->values <= MAX_VALUES)
		return 0;
	return fail(builder->err, ERR_TOO_LARGE,
		    "it has too many records to hold in memory: over %zu", number - 1);
}

int recording_skip(struct recording_builder *builder, size_t number)
{
	if (builder->err->kind != ERR_INPUT)
		return failure(builder->err);
	make_one_line(builder->err->message);
	json_array_append_new(builder->made.problems,
			      json_pack("{s:I, s:o}", "record", (json_int_t)number, "message",
					json_text(builder->err->message)));
	return count_values(builder, number, 0);
}

static int check_result(const struct outcome *outcome, struct error *err)
{
	if (outcome->status != TRIAL_OK ||
	    (outcome->has_figure ? isfinite(outcome->figure)
				 : outcome->seconds > 0 && isnormal(outcome->seconds)))
		return 0;
	return fail_input(err, "it succeeded, but has no time above zero or finite figure");
}

int recording_add(struct recording_builder *builder, size_t number, json_t *config,
		  const struct outcome *outcome)
{
	autotext key = { 0 };
	const json_t *earlier;

	if (check_result(outcome, builder->err) < 0 || spell_config(builder, config, &key) < 0)
		return recording_skip(builder, number);
	if (!builder->first_config)
		builder->first_config = json_incref(config);
	earlier = json_object_get(builder->by_config, key.data);
	if (!streq(json_get_string(earlier, "status"), trial_status_name(TRIAL_WRONG)))
		json_object_set_new(builder->by_config, key.data, trial_of(config, outcome));
	return count_values(builder, number, json_object_size(config));
}

static int check_has_trials(const struct recording_builder *builder)
{
	const json_t *first = json_array_get(builder->made.problems, 0);

	if (json_object_size(builder->by_config) > 0)
		return 0;
	if (!first)
		return fail_input(builder->err, "it has no trials");
	return fail_input(builder->err, "none of its records is a trial; record %lld: %s",
			  (long long)json_get_integer(first, "record"),
			  json_get_string(first, "message"));
}

/* Chained, so that no text of all the trials is needed. */
static void add_to_digest(struct digest *digest, const json_t *trial)
{
	autotext text = { 0 };
	double result =
		json_get_number(trial, json_object_get(trial, "figure") ? "figure" : "seconds");

	text_add_bytes(&text, digest, sizeof(*digest));
	text_add_json(&text, json_object_get(trial, "config"), JSON_COMPACT | JSON_SORT_KEYS);
	text_add(&text, json_get_string(trial, "status"));
	text_add_real(&text, result);
	*digest = digest_of(text.data, text.length);
}

static void add_stem(struct text *text, const char *file)
{
	static const char *const endings[] = { ".gz", ".json", ".t4" };
	const char *name = file && !streq(file, "-") ? basename(file) : "";
	size_t length = strlen(name);

	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		size_t tail = strlen(endings[i]);

		if (length > tail && strncasecmp(name + length - tail, endings[i], tail) == 0)
			length -= tail;
	}
	text_add_bytes(text, name, length);
}

/* Adds the runs of letters, digits and @others in @string, joined by @joint. */
static void add_words(struct text *text, const char *string, const char *others, const char *joint)
{
	bool in_gap = false;

	for (; *string && text->length < TASK_MAX_NAME - sizeof(RECORDED_SUFFIX); string++) {
		bool fits = isalnum((unsigned char)*string) || strchr(others, *string);

		if (fits)
			text_printf(text, "%s%c", in_gap && text->length > 0 ? joint : "", *string);
		in_gap = !fits;
	}
}

/* A template's name, such as scale<float>, becomes scale_float. */
static void add_name(struct text *name, const struct text *wanted)
{
	const char *string = text_string(wanted);

	add_words(name, string + strspn(string, " .-"), "_.+-", "_");
}

static void choose_name(const struct recording_facts *facts, const struct recording_hints *hints,
			struct text *name)
{
	autotext stem = { 0 };

	add_stem(&stem, hints->file);
	if (hints->name)
		text_add(name, hints->name);
	else
		add_name(name, facts->kernel.length > 0 ? &facts->kernel : &stem);
	if (!hints->name && name->length == 0)
		text_add(name, STAND_IN_NAME);
	if (is_built_in_name(text_string(name)))
		text_add(name, RECORDED_SUFFIX);
}

static const char *kind_of_known_gpu(const char *model)
{
	const struct gpu gpu = gpu_of_name(model);

	return gpu.architecture && gpu.vendor != GPU_INTEL ? gpu_vendor_kind(gpu.vendor) : NULL;
}

/* The file's name stands in for the model, but "t4.json" is more likely named for its format. */
static const char *kind_of(const char *model, const char *stem)
{
	const char *known = kind_of_known_gpu(*model || strcasecmp(stem, "t4") == 0 ? model : stem);

	if (known)
		return known;
	for (size_t i = 0; i < ARRAY_SIZE(makers); i++)
		if (strstr(model, makers[i].word))
			return makers[i].kind;
	return "ext_dev";
}

static void add_guessed_target(struct text *target, const struct recording_facts *facts,
			       const char *file)
{
	autotext device = { 0 };
	autotext stem = { 0 };
	autotext model = { 0 };

	text_printf(&device, "%.*s", TASK_MAX_NAME, text_string(&facts->device));
	text_add_model(&model, text_string(&device));
	if (streq(text_string(&model), UNKNOWN_MODEL))
		model.data[model.length = 0] = '\0';
	add_stem(&stem, file);
	text_add(target,
		 facts->api ? facts->api : kind_of(text_string(&model), text_string(&stem)));
	if (model.length == 0)
		text_add_model(&model, text_string(&stem));
	if (model.length > 0)
		text_printf(target, " -model=%s", model.data);
	text_add(target, facts->is_cpu ? " -keys=opencl,cpu" : "");
}

static int choose_target(const struct recording_facts *facts, const struct recording_hints *hints,
			 char **out, struct error *err)
{
	autotarget *target = NULL;
	autotext text = { 0 };

	if (hints->target || facts->target.length > 0)
		text_add(&text, hints->target ? hints->target : facts->target.data);
	else
		add_guessed_target(&text, facts, hints->file);
	if (target_parse(text_string(&text), &target, err) < 0)
		return failure(err);
	*out = xstrdup(target->text);
	return 0;
}

/* A dimension gives way to a parameter of the same name. */
static void rename_clashing_dims(struct recording_facts *facts, json_t *config)
{
	json_t *unused, *size;
	const char *name;
	size_t i;

	json_object_foreach(config, name, unused) {
		json_t *value = json_object_get(facts->shape, name);
		autofree char *other = format_string("problem_%s", name);

		if (!value)
			continue;
		json_object_set(facts->shape, other, value);
		json_object_del(facts->shape, name);
		json_array_foreach(facts->sizes, i, size)
			if (streq(json_string_value(size), name))
				json_string_set(size, other);
	}
}

static int make_task(struct recording_builder *builder)
{
	struct recording *made = &builder->made;
	autotask *task = NULL;
	autotext name = { 0 };
	const char *key;
	json_t *trial;

	made->has_name = builder->hints->name || builder->facts.kernel.length > 0;
	choose_name(&builder->facts, builder->hints, &name);
	rename_clashing_dims(&builder->facts, builder->first_config);
	made->task =
		recorded_task_new(text_string(&name), builder->facts.shape, builder->facts.sizes);
	recorded_task_set_objective(made->task, made->objective, builder->facts.goal);
	json_object_foreach(builder->by_config, key, trial) {
		json_array_append(made->trials, trial);
		add_to_digest(&made->digest, trial);
		recorded_task_add_config(made->task, json_object_get(trial, "config"));
	}
	return recorded_task_tidy(made->task, builder->err) < 0
		       ? failure(builder->err)
		       : task_parse(made->task, &task, builder->err);
}

int recording_build(recording_reader *read, int fd, const struct recording_hints *hints,
		    struct recording *out, struct error *err)
{
	CLEANUP(builder_free)
	struct recording_builder builder = {
		.facts = { .shape = json_object(),
			   .sizes = json_array(),
			   .param_names = json_array() },
		.err = err,
		.hints = hints,
		.by_config = json_object(),
		.made = { .trials = json_array(), .problems = json_array() },
	};

	if (read(fd, &builder) < 0 || check_has_trials(&builder) < 0)
		return failure(err);
	if (hints->goal && !builder.has_goal)
		return fail_input(err, "its format has only times, so it takes no goal");
	if (choose_target(&builder.facts, hints, &builder.made.target, err) < 0 ||
	    make_task(&builder) < 0)
		return failure(err);
	*out = builder.made;
	builder.made = (struct recording){ 0 };
	return 0;
}
