/* Queries. Nothing here writes, or waits for anything that does. */
#include "daemon/api.h"
#include "daemon/devices.h"
#include "daemon/memo.h"
#include "daemon/subject.h"
#include "store/lookup.h"

#define MAX_QUERIES_PER_REQUEST 10000

struct question {
	struct subject_words words;
	const char *cache;
	const char *require;
};

static const char *unless_empty(const char *string)
{
	return string && *string ? string : NULL;
}

static int answer(struct engine *engine, const struct question *question, struct text *reply,
		  struct error *err)
{
	struct query query = { .cache = CACHE_ANY };
	enum match required = MATCH_DEFAULT;
	autosubject subject = { 0 };
	autotxn txn = { 0 };

	if ((question->cache && cache_mode_parse(question->cache, &query.cache, err) < 0) ||
	    (question->require && match_parse(question->require, &required, err) < 0) ||
	    subject_resolve(engine, &question->words, &subject, err) < 0 ||
	    shape_check(&subject.shape, subject.target, err) < 0)
		return failure(err);
	query.shape = &subject.shape;
	query.target = subject.target;
	query.compiler =
		unless_empty(subject.device ? subject.device->compiler
					    : target_attribute(subject.target, "compiler"));
	query.driver = unless_empty(subject.device ? subject.device->driver
						   : target_attribute(subject.target, "driver"));
	if (store_read(engine->store, &txn, err) < 0 ||
	    lookup_answer(&txn, &query, required, reply) < 0)
		return failure(err);
	return text_check(reply, err);
}

int api_get_best(struct request *request, struct error *err)
{
	struct engine *engine = request->engine;
	uint64_t version = store_version(engine->store) + devices_version(engine->devices);
	struct question question = { 0 };
	const struct {
		const char *name, **value;
	} parameters[] = {
		{ "task", &question.words.task_name },
		{ "shape", &question.words.shape_pairs },
		{ "target", &question.words.target_text },
		{ "device", &question.words.device },
		{ "cache", &question.cache },
		{ "require", &question.require },
	};
	autotext key = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(parameters); i++) {
		const char *value = request_parameter(request, parameters[i].name);

		*parameters[i].value = value;
		text_add_bytes(&key, value ? value : "", value ? strlen(value) + 1 : 1);
	}
	if (memo_recall(engine->memo, &key, version, &request->reply))
		return 0;
	if (answer(engine, &question, &request->reply, err) < 0)
		return failure(err);
	memo_note(engine->memo, &key, version, &request->reply);
	return 0;
}

static int answer_json(struct engine *engine, json_t *json, struct text *reply, struct error *err)
{
	json_t *task = NULL, *shape = NULL, *target = NULL;
	struct question question = { 0 };
	const struct field fields[] = {
		{ "task", FIELD_ANY, &task, REQUIRED },
		{ "shape", FIELD_ANY, &shape, OPTIONAL },
		{ "target", FIELD_ANY, &target, OPTIONAL },
		{ "device", FIELD_STRING, &question.words.device, OPTIONAL },
		{ "cache", FIELD_STRING, &question.cache, OPTIONAL },
		{ "require", FIELD_STRING, &question.require, OPTIONAL },
	};

	if (json_read_fields(json, fields, ARRAY_SIZE(fields), err) < 0 ||
	    subject_words_from_json(&question.words, task, shape, target, err) < 0)
		return failure(err);
	return answer(engine, &question, reply, err);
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
