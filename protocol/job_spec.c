#include "protocol/job_spec.h"

#include "base/clock.h"
#include "task/toolchain/build_environment.h"
#include "task/workload/range.h"

static const char *const priority_names[PRIORITY_COUNT] = { "low", "normal", "high" };

const char *priority_name(enum priority priority)
{
	return priority_names[priority];
}

int priority_parse(const char *name, enum priority *out, struct error *err)
{
	int found = name_index(priority_names, PRIORITY_COUNT, name);

	if (found < 0)
		return fail_input(err, "priority must be low, normal or high, not '%s'", name);
	*out = (enum priority)found;
	return 0;
}

int duration_from_json(const char *field, const json_t *json, double *out, struct error *err)
{
	autotext text = { 0 };

	if (!json)
		return 0;
	if (json_is_string(json))
		text_add(&text, json_string_value(json));
	else
		text_add_json(&text, json, JSON_COMPACT);
	return duration_parse(text_string(&text), out, err) < 0 ? fail_at(err, "%s", field) : 0;
}

int job_spec_check_trials(const struct job_spec *spec, struct error *err)
{
	return spec->trials < 1 ? fail_input(err, "trials must be at least 1") : 0;
}

int job_spec_check_variants(const struct job_spec *spec, struct error *err)
{
	return spec->variants < 1 || spec->variants > MAX_VARIANTS
		       ? fail_input(err, "variants must be from 1 to %d", MAX_VARIANTS)
		       : 0;
}

int job_spec_from_json(json_t *json, struct job_spec *out, struct error *err)
{
	json_t *task = NULL, *shape = NULL, *target = NULL;
	json_t *budget = NULL, *trial_timeout = NULL, *idle_timeout = NULL, *filter_part;
	const char *cache = NULL, *priority = NULL;
	const struct field fields[] = {
		{ "kind", FIELD_STRING, &out->kind, OPTIONAL },
		{ "task", FIELD_ANY, &task, REQUIRED },
		{ "shape", FIELD_ANY, &shape, OPTIONAL },
		{ "device", FIELD_STRING, &out->words.device, OPTIONAL },
		{ "target", FIELD_ANY, &target, OPTIONAL },
		{ "method", FIELD_STRING, &out->method, OPTIONAL },
		{ "configs", FIELD_ARRAY, &out->configs, OPTIONAL },
		{ "idle_timeout", FIELD_ANY, &idle_timeout, OPTIONAL },
		{ "trials", FIELD_INTEGER, &out->trials, OPTIONAL },
		{ "variants", FIELD_INTEGER, &out->variants, OPTIONAL },
		{ "budget", FIELD_ANY, &budget, OPTIONAL },
		{ "trial_timeout", FIELD_ANY, &trial_timeout, OPTIONAL },
		{ "strategy", FIELD_STRING, &out->strategy, OPTIONAL },
		{ "seed", FIELD_INTEGER, &out->seed, OPTIONAL },
		{ "cache", FIELD_STRING, &cache, OPTIONAL },
		{ "workspace_limit", FIELD_ANY, &filter_part, OPTIONAL },
		{ "reproducible", FIELD_ANY, &filter_part, OPTIONAL },
		{ "retune", FIELD_BOOL, &out->retune, OPTIONAL },
		{ "race", FIELD_BOOL, &out->race, OPTIONAL },
		{ "priority", FIELD_STRING, &priority, OPTIONAL },
		{ "detach", FIELD_BOOL, &out->detach, OPTIONAL },
		{ "spread", FIELD_BOOL, &out->spread, OPTIONAL },
		{ "part", FIELD_BOOL, &out->is_part, OPTIONAL },
		{ "wait", FIELD_BOOL, &out->wait, OPTIONAL },
		{ "config", FIELD_OBJECT, &out->config, OPTIONAL },
		{ "compiler", FIELD_STRING, &out->compiler, OPTIONAL },
		{ "environment", FIELD_OBJECT, &out->environment, OPTIONAL },
	};

	*out = JOB_SPEC_INIT;
	if (json_read_fields(json, fields, ARRAY_SIZE(fields), err) < 0 ||
	    workload_words_from_json(&out->words, task, shape, target, err) < 0 ||
	    duration_from_json("budget", budget, &out->budget, err) < 0 ||
	    duration_from_json("trial_timeout", trial_timeout, &out->trial_timeout, err) < 0 ||
	    duration_from_json("idle_timeout", idle_timeout, &out->idle_timeout, err) < 0 ||
	    filter_from_json(json, &out->filter, err) < 0 ||
	    build_environment_check(out->environment, err) < 0 ||
	    (priority && priority_parse(priority, &out->priority, err) < 0) ||
	    (cache && cache_mode_parse(cache, &out->cache, err) < 0))
		return failure(err);
	if (json_is_integer(json_object_get(json, "trials")) && job_spec_check_trials(out, err) < 0)
		return failure(err);
	if (json_get_present(json, "variants") && job_spec_check_variants(out, err) < 0)
		return failure(err);
	out->has_seed = json_is_integer(json_object_get(json, "seed"));
	out->recording = json_object_get(json, RECORDING_FIELD);
	return 0;
}

static void put(json_t *object, const char *key, json_t *value)
{
	if (value)
		json_object_set(object, key, value);
}

static void put_string(json_t *object, const char *key, const char *value)
{
	if (value)
		json_object_set_new(object, key, json_text(value));
}

static void put_duration(json_t *object, const char *key, double seconds)
{
	if (seconds > 0)
		json_object_set_new(object, key, json_real(seconds));
}

static void put_flag(json_t *object, const char *key, bool is_set)
{
	put(object, key, is_set ? json_true() : NULL);
}

json_t *job_spec_to_json(const struct job_spec *spec)
{
	const struct workload_words *words = &spec->words;
	json_t *json = json_object();

	put_string(json, "kind", spec->kind);
	put_string(json, "task", words->task_name);
	put(json, "task", words->task_definition);
	put_string(json, "shape", words->shape_pairs);
	put(json, "shape", words->shape_object);
	put_string(json, "target", words->target_text);
	put(json, "target", words->target_object);
	put_string(json, "device", words->device);
	put_string(json, "method", spec->method);
	put_string(json, "strategy", spec->strategy);
	put_string(json, "cache", spec->cache == CACHE_ANY ? NULL : cache_mode_name(spec->cache));
	filter_to_json(&spec->filter, json, &(struct error){ 0 });
	if (spec->has_seed)
		json_object_set_new(json, "seed", json_integer(spec->seed));
	put_flag(json, "retune", spec->retune);
	put_flag(json, "race", spec->race);
	if (spec->trials > 0)
		json_object_set_new(json, "trials", json_integer(spec->trials));
	if (spec->variants > 0)
		json_object_set_new(json, "variants", json_integer(spec->variants));
	put_duration(json, "budget", spec->budget);
	put_duration(json, "trial_timeout", spec->trial_timeout);
	put_duration(json, "idle_timeout", spec->idle_timeout);
	if (spec->priority != PRIORITY_NORMAL)
		put_string(json, "priority", priority_name(spec->priority));
	put_flag(json, "detach", spec->detach);
	put_flag(json, "spread", spec->spread);
	put_flag(json, "part", spec->is_part);
	put_flag(json, "wait", spec->wait);
	put(json, "config", spec->config);
	put(json, "configs", spec->configs);
	put(json, RECORDING_FIELD, spec->recording);
	put_string(json, "compiler", spec->compiler);
	put(json, "environment", spec->environment);
	return json;
}
