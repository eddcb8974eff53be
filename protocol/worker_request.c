#include "protocol/worker_request.h"

static const char *const action_names[] = {
	[WORKER_DO_DESCRIBE] = "describe", [WORKER_DO_OPEN] = "open",
	[WORKER_DO_COMPILER] = "compiler", [WORKER_DO_DEPENDENCIES] = "dependencies",
	[WORKER_DO_BUILD] = "build",	   [WORKER_DO_RACE] = "race",
};

static const char *const role_names[] = {
	[WORKER_BUILD] = "build",
	[WORKER_TIME] = "time",
	[WORKER_REFERENCE] = "reference",
};

static int fail_unknown(const char *what, const char *name, struct error *err)
{
	return fail(err, ERR_FAILED,
		    "the worker knows no %s '%s'; it may be of another version than the daemon",
		    what, name);
}

static json_t *toolchain_to_json(const struct worker_toolchain *toolchain)
{
	return json_pack("{s:o, s:O*}", "compiler", json_text(toolchain->compiler), "environment",
			 toolchain->environment);
}

static struct worker_toolchain toolchain_from_json(const json_t *json)
{
	return (struct worker_toolchain){ json_get_string(json, "compiler"),
					  json_object_get(json, "environment") };
}

static json_t *rules_to_json(const struct confinement_rules *rules)
{
	return json_pack("{s:o, s:o, s:O*, s:I}", "readable", json_text(rules->readable),
			 "writable", json_text(rules->writable), "hidden", rules->hidden,
			 "memory_bytes", (json_int_t)rules->memory_bytes);
}

static struct confinement_rules rules_from_json(const json_t *json)
{
	return (struct confinement_rules){
		.readable = json_get_string(json, "readable"),
		.writable = json_get_string(json, "writable"),
		.hidden = json_object_get(json, "hidden"),
		.memory_bytes = (size_t)json_get_integer(json, "memory_bytes"),
	};
}

static json_t *open_to_json(const struct open_request *open)
{
	return json_pack("{s:s, s:O, s:O*, s:O, s:s, s:I, s:s, s:o*, s:o, s:o}", "role",
			 role_names[open->role], "task", open->task, "shape", open->shape, "device",
			 open->device, "cache", cache_mode_name(open->cache), "seed",
			 (json_int_t)open->seed, "reserved_cores", open->reserved_cores,
			 "confinement",
			 open->is_confined ? rules_to_json(&open->confinement) : NULL, "trusted",
			 toolchain_to_json(&open->trusted), "toolchain",
			 toolchain_to_json(&open->toolchain));
}

static int open_from_json(const json_t *json, struct open_request *out, struct error *err)
{
	const char *role_name = json_get_string(json, "role");
	int role = name_index(role_names, ARRAY_SIZE(role_names), role_name);
	const json_t *rules = json_object_get(json, "confinement");

	if (role < 0)
		return fail_unknown("role", role_name, err);
	*out = (struct open_request){
		.role = (enum worker_role)role,
		.task = json_object_get(json, "task"),
		.shape = json_object_get(json, "shape"),
		.device = json_object_get(json, "device"),
		.seed = (uint64_t)json_get_integer(json, "seed"),
		.reserved_cores = json_get_string(json, "reserved_cores"),
		.is_confined = json_is_object(rules),
		.confinement = rules_from_json(rules),
		.trusted = toolchain_from_json(json_object_get(json, "trusted")),
		.toolchain = toolchain_from_json(json_object_get(json, "toolchain")),
	};
	return cache_mode_parse(json_get_string(json, "cache"), &out->cache, err);
}

static json_t *race_to_json(const struct race_request *race)
{
	json_t *builds = json_array();

	for (size_t i = 0; i < race->count; i++)
		json_array_append_new(builds, json_pack("{s:O, s:s}", "config", race->configs[i],
							"path", race->paths[i]));
	return json_pack("{s:i, s:O*, s:o, s:f, s:f, s:b}", "kind", (int)race->kind, "shape",
			 race->shape, "builds", builds, "wanted_seconds", race->wanted_seconds,
			 "max_seconds", race->max_seconds, "compares_runs", race->compares_runs);
}

static int race_from_json(const json_t *json, struct race_request *out, struct error *err)
{
	const json_t *builds = json_object_get(json, "builds");
	int64_t kind = json_get_integer(json, "kind");

	*out = (struct race_request){
		.kind = (enum race_kind)kind,
		.shape = json_object_get(json, "shape"),
		.count = json_array_size(builds),
		.wanted_seconds = json_get_number(json, "wanted_seconds"),
		.max_seconds = json_get_number(json, "max_seconds"),
		.compares_runs = json_get_bool(json, "compares_runs"),
	};
	if (kind < RACE_CHECK || kind > RACE_SAMPLE || out->count == 0 ||
	    out->count > RACE_MAX_CONFIGS)
		return fail(err, ERR_FAILED, "a race needs a known kind, and 1 to %d configs",
			    RACE_MAX_CONFIGS);
	for (size_t i = 0; i < out->count; i++) {
		out->configs[i] = json_object_get(json_array_get(builds, i), "config");
		out->paths[i] = json_get_string(json_array_get(builds, i), "path");
	}
	return 0;
}

static json_t *fields_to_json(const struct worker_request *request)
{
	switch (request->action) {
	case WORKER_DO_DESCRIBE:
		return json_pack("{s:s, s:o}", "backend", request->describe.backend, "compiler",
				 json_text(request->describe.compiler));
	case WORKER_DO_OPEN:
		return open_to_json(&request->open);
	case WORKER_DO_COMPILER:
		return json_pack("{s:o}", "compiler", json_text(request->compiler));
	case WORKER_DO_DEPENDENCIES:
		return json_pack("{s:O, s:s*}", "dependencies", request->dependencies.dependencies,
				 "build", request->dependencies.build);
	case WORKER_DO_BUILD:
		return json_pack("{s:O*, s:O, s:s}", "shape", request->build.shape, "config",
				 request->build.config, "path", request->build.path);
	case WORKER_DO_RACE:
		return race_to_json(&request->race);
	}
	abort();
}

json_t *worker_request_to_json(const struct worker_request *request)
{
	json_t *json = fields_to_json(request);

	json_object_set_new(json, "do", json_string(action_names[request->action]));
	return json;
}

int worker_request_from_json(const json_t *json, struct worker_request *out, struct error *err)
{
	const char *name = json_get_string(json, "do");
	int action = name_index(action_names, ARRAY_SIZE(action_names), name);

	if (action < 0)
		return fail_unknown("request", name, err);
	out->action = (enum worker_action)action;
	switch (out->action) {
	case WORKER_DO_DESCRIBE:
		out->describe = (struct describe_request){ json_get_string(json, "backend"),
							   json_get_string(json, "compiler") };
		break;
	case WORKER_DO_OPEN:
		return open_from_json(json, &out->open, err);
	case WORKER_DO_COMPILER:
		out->compiler = json_get_string(json, "compiler");
		break;
	case WORKER_DO_DEPENDENCIES:
		out->dependencies = (struct dependencies_request){
			json_object_get(json, "dependencies"),
			json_string_value(json_object_get(json, "build")),
		};
		break;
	case WORKER_DO_BUILD:
		out->build = (struct build_request){ json_object_get(json, "shape"),
						     json_object_get(json, "config"),
						     json_get_string(json, "path") };
		break;
	case WORKER_DO_RACE:
		return race_from_json(json, &out->race, err);
	}
	return 0;
}
