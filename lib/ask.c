#include "lib/ask.h"

#include "protocol/answer.h"
#include "task/toolchain/dependencies.h"

/*
 * A build must not wait for a stuck daemon. With no default to fall back on, it is worth waiting.
 */
#define QUICK_SECONDS 0.15
#define PATIENT_SECONDS 30

void reply_free(struct reply *reply)
{
	json_decref(reply->answer);
	text_free(&reply->text);
	text_free(&reply->warning);
	text_free(&reply->silence);
	json_decref(reply->dependencies);
	task_free(reply->task);
}

static int answer_with_default(const struct question *question, struct reply *reply,
			       struct error *err)
{
	CLEANUP(local_workload_free) struct local_workload local = { 0 };

	text_free(&reply->text);
	if (local_workload_make(question, reply->task, &local, err) < 0 ||
	    text_add_default_answer(&reply->text, local.workload, &question->filter, NULL, err) <
		    0 ||
	    text_check(&reply->text, err) < 0)
		return failure(err);
	return json_parse(reply->text.data, reply->text.length, &reply->answer, err);
}

static void add_use_of_default(struct reply *reply, const char *name)
{
	text_printf(&reply->warning, "; using the default config of %s%s", name,
		    json_get_bool(reply->answer, "adapted") ? ", changed to fit the filter" : "");
}

/* On entry @err says why the engine gave no answer. */
static int fall_back(const struct question *question, struct reply *reply, struct error *err)
{
	const struct error cause = *err;

	if (question->task && question_load_task(question, &reply->task, err) < 0)
		return failure(err);
	if (question->require)
		return fail(err, ERR_NO_ANSWER, "a match by '%s' is required, but %s",
			    question->require, cause.message);
	if (question->workload)
		return fail(err, ERR_NO_ANSWER, "%s, and an AutoTVM workload has no default",
			    cause.message);
	if (!reply->task)
		return fail(err, ERR_NO_ANSWER, "%s, and without it the task '%s' is unknown",
			    cause.message, question->task);
	text_add(&reply->silence, cause.message);
	if (answer_with_default(question, reply, err) < 0)
		return err->kind == ERR_NO_ANSWER ? fail_at(err, "%s", cause.message)
						  : failure(err);
	text_add(&reply->warning, cause.message);
	add_use_of_default(reply, reply->task->name);
	return text_check(&reply->warning, err);
}

static void add_doubts(struct text *doubts, json_t *answer)
{
	const char *match = json_get_string(answer, "match");
	json_t *origin = json_object_get(answer, "origin"), *stale;
	size_t i;

	if (!streq(match, match_name(MATCH_MODEL)))
		text_printf(doubts, "; it matches by %s only, and is from %s", match,
			    json_get_string(origin, "target"));
	if (!json_get_bool(answer, "exact_shape")) {
		text_add(doubts, "; it was tuned for ");
		text_add_pairs(doubts, json_object_get(origin, "shape"));
	}
	json_array_foreach(json_object_get(answer, "stale"), i, stale)
		text_printf(doubts, i > 0 ? " and %s" : "; it is stale, from another %s",
			    json_is_string(stale) ? json_string_value(stale) : "?");
	if (answer_json_staleness(answer) & STALE_DRIVER)
		text_printf(doubts, " (%s)", json_get_string(origin, "driver"));
}

void reply_describe_doubts(const struct question *question, struct reply *reply)
{
	const char *name = reply->task	    ? reply->task->name
			   : question->task ? question->task
					    : "the workload";
	const char *skipped = json_get_string(reply->answer, "skipped");
	bool is_default = streq(json_get_string(reply->answer, "match"), match_name(MATCH_DEFAULT));
	autotext doubts = { 0 };

	if (!is_default)
		add_doubts(&doubts, reply->answer);
	if (is_default) {
		text_printf(&reply->warning, "nothing %s is tuned for this workload",
			    *skipped ? "usable" : "near");
		add_use_of_default(reply, name);
	} else if (doubts.length > 0) {
		text_printf(&reply->warning, "the config for %s is not an exact match:%s", name,
			    doubts.data + 1);
	} else if (*skipped) {
		text_printf(&reply->warning, "the config for %s is a runner-up", name);
	}
	if (*skipped)
		text_printf(&reply->warning, "; a better one was skipped: %s", skipped);
	make_one_line(reply->warning.data);
}

static double timeout_of(const struct connection *connection, const struct question *question)
{
	if (question->timeout > 0)
		return question->timeout;
	return connection->socket_path && !question->require && !question->workload &&
			       !question->needs_engine
		       ? QUICK_SECONDS
		       : PATIENT_SECONDS;
}

/* The engine opens no file for a client, so it is the client that sees what they hold. */
static int put_source_hash(json_t *query, json_t *dependencies, struct error *err)
{
	struct digest hash;

	if (dependencies_refresh(dependencies, json_object_get(query, "environment"),
				 READ_CHANGED_FILES, err) < 0)
		return failure(err);
	hash = dependencies_source_hash(dependencies);
	return json_put(query, "source_hash", json_string(digest_hex(&hash).string), err);
}

static int post(struct connection *connection, const char *path, const struct question *question,
		json_t *query, struct reply *out, struct error *err)
{
	struct http_call call = {
		.method = "POST", .path = path, .body = query, .text = &out->text
	};

	connection_choose(connection);
	call.timeout = timeout_of(connection, question);
	if (json_put(query, "reads_dependencies", json_true(), err) < 0 ||
	    connection_call(connection, &call, &out->answer, err) < 0)
		return failure(err);
	out->dependencies = json_incref(json_object_get(out->answer, "dependencies"));
	if (!out->dependencies)
		return 0;
	json_decref(STEAL(out->answer));
	text_free(&out->text);
	return put_source_hash(query, out->dependencies, err) < 0
		       ? failure(err)
		       : connection_call(connection, &call, &out->answer, err);
}

int ask_engine(struct connection *connection, const char *path, const struct question *question,
	       json_t *more, struct reply *out, struct error *err)
{
	autojson *query = NULL;

	if (question_to_json(question, &out->task, &query, err) < 0)
		return failure(err);
	if (more && json_object_update(query, more) < 0)
		return fail_memory(err);
	return post(connection, path, question, query, out, err);
}

int ask(struct connection *connection, const struct question *question, struct reply *out,
	struct error *err)
{
	autojson *query = NULL;
	int status;

	if (question_to_json(question, &out->task, &query, err) < 0)
		return failure(err);
	status = post(connection, "/v1/best", question, query, out, err);
	if (status == 0 && !json_is_object(json_object_get(out->answer, "config"))) {
		json_decref(STEAL(out->answer));
		status = fail(err, ERR_UNREACHABLE, "the daemon sent something that is no answer");
	}
	if (status < 0)
		return status == ERR_INPUT || status == ERR_NO_ANSWER || question->needs_engine
			       ? status
			       : fall_back(question, out, err);
	reply_describe_doubts(question, out);
	return text_check(&out->warning, err);
}

int ask_for_task(struct connection *connection, const struct question *question,
		 struct reply *reply, struct error *err)
{
	autojson *bundle = NULL;
	autotext path = { 0 };
	const char *backend;

	if (question_load_task(question, &reply->task, err) < 0 ||
	    question_backend(question, &backend, err) < 0)
		return failure(err);
	if (reply->task)
		return 0;
	text_add(&path, "/v1/tasks/");
	text_add_url_part(&path, question->task);
	text_printf(&path, "?backend=%s", backend ? backend : "");
	if (text_check(&path, err) < 0 ||
	    connection_call(connection,
			    &(struct http_call){ .method = "GET",
						 .path = path.data,
						 .timeout = PATIENT_SECONDS },
			    &bundle, err) < 0)
		return failure(err);
	reply->task_is_stored = true;
	return task_parse(bundle, &reply->task, err);
}
