#include "protocol/query_request.h"

#include "task/toolchain/build_environment.h"

int query_request_from_json(json_t *json, struct query_request *out, struct error *err)
{
	json_t *task = NULL, *shape = NULL, *target = NULL, *workload = NULL, *filter_part;
	const struct field fields[] = {
		{ "task", FIELD_ANY, &task, OPTIONAL },
		{ "shape", FIELD_ANY, &shape, OPTIONAL },
		{ "workload", FIELD_ANY, &workload, OPTIONAL },
		{ "target", FIELD_ANY, &target, OPTIONAL },
		{ "device", FIELD_STRING, &out->words.device, OPTIONAL },
		{ "cache", FIELD_STRING, &out->cache, OPTIONAL },
		{ "require", FIELD_STRING, &out->require, OPTIONAL },
		{ "workspace_limit", FIELD_ANY, &filter_part, OPTIONAL },
		{ "reproducible", FIELD_ANY, &filter_part, OPTIONAL },
		{ "compiler_version", FIELD_STRING, &out->compiler_version, OPTIONAL },
		{ "environment", FIELD_OBJECT, &out->environment, OPTIONAL },
		{ "reads_dependencies", FIELD_BOOL, &out->reads_dependencies, OPTIONAL },
		{ "keeps_shape", FIELD_BOOL, &out->keeps_shape, OPTIONAL },
		{ "answer", FIELD_OBJECT, &out->answer, OPTIONAL },
		{ "source_hash", FIELD_STRING, &out->source_hash, OPTIONAL },
	};

	if (json_read_fields(json, fields, ARRAY_SIZE(fields), err) < 0 ||
	    filter_from_json(json, &out->filter, err) < 0 ||
	    build_environment_check(out->environment, err) < 0 ||
	    workload_words_from_json(&out->words, task, shape, target, err) < 0)
		return failure(err);
	out->workload = json_string_value(workload);
	out->workload_json = out->workload ? NULL : workload;
	return 0;
}

int query_request_to_json(const struct query_request *request, json_t **out, struct error *err)
{
	const struct {
		const char *name, *string;
		json_t *value;
	} fields[] = {
		{ "task", request->words.task_name, request->words.task_definition },
		{ "shape", request->words.shape_pairs, request->words.shape_object },
		{ "workload", request->workload, request->workload_json },
		{ "target", request->words.target_text, request->words.target_object },
		{ "device", request->words.device, NULL },
		{ "cache", request->cache, NULL },
		{ "require", request->require, NULL },
		{ "compiler_version", request->compiler_version, NULL },
		{ "environment", NULL, request->environment },
		{ "reads_dependencies", NULL, request->reads_dependencies ? json_true() : NULL },
		{ "keeps_shape", NULL, request->keeps_shape ? json_true() : NULL },
		{ "answer", NULL, request->answer },
		{ "source_hash", request->source_hash, NULL },
	};

	if (json_give(out, json_object(), err) < 0)
		return failure(err);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		const char *string = fields[i].string;

		if ((string || fields[i].value) &&
		    json_put(*out, fields[i].name,
			     string ? json_text(string) : json_incref(fields[i].value), err) < 0)
			return failure(err);
	}
	return filter_to_json(&request->filter, *out, err);
}
