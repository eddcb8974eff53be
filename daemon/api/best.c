/* The routes of queries. */
#include "daemon/api/handlers.h"
#include "daemon/engine/metrics.h"
#include "daemon/query/answer_cache.h"
#include "daemon/query/misses.h"
#include "daemon/workers/devices.h"
#include "store/lookup/explain.h"
#include "task/toolchain/compilers.h"

#define MAX_QUERIES_PER_REQUEST 10000
#define SMALL_BATCH 100

/* What became of one query. */
struct query_result {
	bool is_counted; /* as an answer, in the metrics */
	bool is_cacheable;
	enum match match;
};

static json_t *needs_to_json(const struct resolved_query *resolved)
{
	const struct task_compilers compilers = task_compilers_of(resolved->query.shape->task);

	return json_pack(
		"{s:o, s:o*}", "dependencies",
		dependencies_to_json(&resolved->dependencies, DEPENDENCIES_WHOLE), "compilers",
		task_compilers_are_plain(&compilers) ? NULL : task_compilers_to_json(&compilers));
}

static int add_best(struct request *request, struct resolved_query *resolved,
		    struct query_result *out)
{
	autoanswer answer = { 0 };
	int status = query_find_best(resolved, &answer);
	bool is_exact = status == 0 && answer_is_exact(&answer);

	if (status == ERR_NO_ANSWER || (status == 0 && !is_exact))
		misses_count(request->engine->misses, resolved);
	if (status < 0)
		return status;
	text_add_answer(&request->reply, &answer);
	/* A miss must be counted each time, and the cache would not see a dependency change. */
	out->is_cacheable = (is_exact || resolved->query.tvm) && !resolved->has_dependencies;
	out->is_counted = true;
	out->match = answer.match;
	return 0;
}

/* Adds to the reply only if it succeeds. */
static int answer_query(struct request *request, const struct query_request *query,
			struct query_result *out, struct error *err)
{
	autoresolvedquery resolved = { 0 };
	autoanswer confirmed = { 0 };

	if (query_resolve(request->engine, query, &resolved, err) < 0)
		return failure(err);
	if (query_needs_source_hash(&resolved))
		return request_reply(request, needs_to_json(&resolved), err);
	if (!query->answer)
		return add_best(request, &resolved, out);
	if (query_confirm(&resolved, &confirmed) < 0)
		return failure(err);
	return request_reply(request, answer_to_json(&confirmed), err);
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
	struct query_request query = { 0 };
	const char *workspace_limit, *reproducible;
	const struct {
		const char *name, **value;
	} parameters[] = {
		{ "task", &query.words.task_name }, { "shape", &query.words.shape_pairs },
		{ "workload", &query.workload },    { "target", &query.words.target_text },
		{ "device", &query.words.device },  { "cache", &query.cache },
		{ "require", &query.require },	    { "workspace_limit", &workspace_limit },
		{ "reproducible", &reproducible },  { "compiler_version", &query.compiler_version },
	};
	struct query_result result = { 0 };
	double started = clock_now();
	autotext key = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(parameters); i++) {
		const char *value = request_parameter(request, parameters[i].name);

		*parameters[i].value = value;
		text_add_bytes(&key, value ? value : "", value ? strlen(value) + 1 : 1);
	}
	if (!answer_cache_get(engine->answers, &key, version, &request->reply, &result.match) ||
	    devices_compiler_has_changed(engine->devices)) {
		text_free(&request->reply);
		if (filter_parse(workspace_limit, reproducible, &query.filter, err) < 0 ||
		    answer_query(request, &query, &result, err) < 0)
			return count_failure(started, err);
		if (result.is_cacheable)
			answer_cache_put(engine->answers, &key, version, &request->reply,
					 result.match);
	}
	metrics_count_answer(result.match, clock_now() - started);
	return 0;
}

static int answer_json(struct request *request, json_t *json, struct error *err)
{
	struct query_request query = { 0 };
	struct query_result result = { 0 };
	double started = clock_now();

	if (query_request_from_json(json, &query, err) < 0 ||
	    answer_query(request, &query, &result, err) < 0)
		return count_failure(started, err);
	if (result.is_counted)
		metrics_count_answer(result.match, clock_now() - started);
	return 0;
}

/* In a batch, a query that fails gets its error instead, and the others are still answered. */
int api_post_best(struct request *request, struct error *err)
{
	autojson *body = NULL;
	json_t *json;
	size_t i;

	if (request_body_json(request, &body, err) < 0)
		return failure(err);
	if (!json_is_array(body))
		return answer_json(request, body, err);
	if (json_array_size(body) > MAX_QUERIES_PER_REQUEST)
		return fail(err, ERR_TOO_LARGE, "a request holds at most %d queries",
			    MAX_QUERIES_PER_REQUEST);
	if (json_array_size(body) > SMALL_BATCH && request_take_turn(request, QUOTA_BATCH, err) < 0)
		return failure(err);
	text_add(&request->reply, "[");
	json_array_foreach(body, i, json) {
		text_add(&request->reply, i > 0 ? "," : "");
		if (answer_json(request, json, err) < 0 &&
		    request_reply(request, error_to_json(err), err) < 0)
			return failure(err);
	}
	text_add(&request->reply, "]");
	return 0;
}

static int add_outcome(struct explanation *explanation, struct resolved_query *resolved,
		       struct error *err)
{
	int status = query_find_best(resolved, &explanation->answer);

	explanation->has_answer = status == 0;
	if (status != ERR_NO_ANSWER)
		return status;
	explanation->error = *err;
	return 0;
}

int api_explain(struct request *request, struct error *err)
{
	struct query_request query = { 0 };
	autojson *body = NULL;
	autoresolvedquery resolved = { 0 };
	autoexplanation explanation = { 0 };

	if (request_take_turn(request, QUOTA_ANALYSIS, err) < 0 ||
	    request_body_json(request, &body, err) < 0 ||
	    query_request_from_json(body, &query, err) < 0 ||
	    query_resolve(request->engine, &query, &resolved, err) < 0)
		return failure(err);
	if (query_needs_source_hash(&resolved))
		return request_reply(request, needs_to_json(&resolved), err);
	if (lookup_explain(&resolved.txn, &resolved.query, &explanation) < 0 ||
	    add_outcome(&explanation, &resolved, err) < 0)
		return failure(err);
	return request_reply(request, explanation_to_json(&explanation), err);
}
