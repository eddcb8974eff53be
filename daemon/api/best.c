/* The routes of queries. */
#include "daemon/api/api.h"
#include "daemon/engine/metrics.h"
#include "daemon/query/answer_cache.h"
#include "daemon/query/request.h"
#include "daemon/workers/devices.h"

#define MAX_QUERIES_PER_REQUEST 10000
#define SMALL_BATCH 100

/* What follows the JSON object that starts at @at. */
static const char *after_object(const char *at)
{
	bool in_string = false;

	for (size_t depth = 0; *at; at++) {
		if (in_string && *at == '\\' && at[1])
			at++;
		else if (*at == '"')
			in_string = !in_string;
		else if (!in_string && *at == '{')
			depth++;
		else if (!in_string && *at == '}' && --depth == 0)
			return at + 1;
	}
	return at;
}

/* Parsing an answer would take longer than finding it. Its match comes right after its config. */
static enum match match_of(const char *answer)
{
	const char *name = after_prefix(after_object(answer + 1), ",\"match\":\"");
	enum match match = MATCH_MODEL;

	while (match > MATCH_DEFAULT && !(name && after_prefix(name, match_name(match))))
		match--;
	return match;
}

static int count_failure(double started, const struct error *err)
{
	metrics_count_unanswered(err->kind, clock_now() - started);
	return failure(err);
}

int api_get_best(struct request *request, struct error *err)
{
	struct engine *engine = request->engine;
	uint64_t version = store_version(engine->store) + devices_version(engine->devices);
	struct question question = { 0 };
	const char *workspace_limit, *reproducible;
	const struct {
		const char *name, **value;
	} parameters[] = {
		{ "task", &question.words.task_name },
		{ "shape", &question.words.shape_pairs },
		{ "workload", &question.workload },
		{ "target", &question.words.target_text },
		{ "device", &question.words.device },
		{ "cache", &question.cache },
		{ "require", &question.require },
		{ "workspace_limit", &workspace_limit },
		{ "reproducible", &reproducible },
		{ "compiler_version", &question.compiler_version },
	};
	double started = clock_now();
	autotext key = { 0 };
	enum match match;
	bool is_exact;

	for (size_t i = 0; i < ARRAY_SIZE(parameters); i++) {
		const char *value = request_parameter(request, parameters[i].name);

		*parameters[i].value = value;
		text_add_bytes(&key, value ? value : "", value ? strlen(value) + 1 : 1);
	}
	if (devices_compiler_has_changed(engine->devices) ||
	    !answer_cache_recall(engine->answers, &key, version, &request->reply, &match)) {
		int status = filter_parse(workspace_limit, reproducible, &question.filter, err);

		if (status == 0)
			status =
				question_answer(engine, &question, &request->reply, &is_exact, err);
		if (status < 0)
			return count_failure(started, err);
		match = match_of(request->reply.data);
		/* A miss must be counted each time. */
		if (status == ANSWERED && (is_exact || question.workload))
			answer_cache_note(engine->answers, &key, version, &request->reply, match);
	}
	metrics_count_answer(match, clock_now() - started);
	return 0;
}

static int answer_json(struct engine *engine, json_t *json, struct text *reply, struct error *err)
{
	autoquestion question = { 0 };
	size_t start = reply->length;
	double started = clock_now();
	bool is_exact;
	int status = question_from_json(json, &question, err);

	if (status == 0)
		status = question_answer(engine, &question, reply, &is_exact, err);
	if (status < 0)
		return count_failure(started, err);
	if (status != LISTED_DEPENDENCIES && !question.answer)
		metrics_count_answer(match_of(reply->data + start), clock_now() - started);
	return 0;
}

/* In a batch, a query that fails has its error in its place, and the others are still answered. */
int api_post_best(struct request *request, struct error *err)
{
	autojson *body = NULL;
	json_t *json;
	size_t i;

	if (request_body_json(request, &body, err) < 0)
		return failure(err);
	if (!json_is_array(body))
		return answer_json(request->engine, body, &request->reply, err);
	if (json_array_size(body) > MAX_QUERIES_PER_REQUEST)
		return fail(err, ERR_TOO_LARGE, "a request holds at most %d queries",
			    MAX_QUERIES_PER_REQUEST);
	if (json_array_size(body) > SMALL_BATCH && request_take_turn(request, TOLL_BATCH, err) < 0)
		return failure(err);
	text_add(&request->reply, "[");
	json_array_foreach(body, i, json) {
		text_add(&request->reply, i > 0 ? "," : "");
		if (answer_json(request->engine, json, &request->reply, err) < 0 &&
		    request_reply(request, error_to_json(err), err) < 0)
			return failure(err);
	}
	text_add(&request->reply, "]");
	return text_check(&request->reply, err);
}

int api_explain(struct request *request, struct error *err)
{
	autoquestion question = { 0 };
	autojson *body = NULL;
	autojson *explanation = NULL;

	if (request_take_turn(request, TOLL_ANALYSIS, err) < 0 ||
	    request_body_json(request, &body, err) < 0 ||
	    question_from_json(body, &question, err) < 0 ||
	    question_explain(request->engine, &question, &explanation, err) < 0)
		return failure(err);
	return request_reply(request, json_incref(explanation), err);
}
