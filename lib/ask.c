#include "lib/ask.h"

#include "protocol/range_answer.h"
#include "task/load/load.h"
#include "task/toolchain/build_environment.h"
#include "task/toolchain/dependencies.h"

/* A build must not wait for a stuck daemon, unless there is no default to fall back on. */
#define QUICK_SECONDS 0.15
#define PATIENT_SECONDS 30

void reply_free(struct reply *reply)
{
	answer_free(&reply->best);
	text_free(&reply->text);
	text_free(&reply->warning);
	text_free(&reply->why_no_reply);
	dependencies_free(&reply->dependencies);
	task_free(reply->task);
}

/* It goes through the codec, so that it is in every way like an engine's. */
int reply_set_answer(struct reply *reply, const struct answer *answer, struct error *err)
{
	autojson *json = NULL;

	text_free(&reply->text);
	text_add_answer(&reply->text, answer);
	if (text_check(&reply->text, err) < 0 ||
	    json_parse(reply->text.data, reply->text.length, &json, err) < 0)
		return failure(err);
	answer_free(&reply->best);
	reply->best = (struct answer){ 0 };
	return answer_from_json(json, &reply->best, err);
}

static int find_default(struct local_workload *local, const struct filter *filter,
			struct answer *out, struct error *err)
{
	if (local->range.axis_count > 0)
		return answer_set_default_regions(out, local_shapes(local), filter, err);
	if (workload_new(&local->shape, local->target, &local->workload, err) < 0)
		return failure(err);
	return answer_set_default(out, local->workload, filter, err);
}

static int answer_with_default(const struct query_request *request, struct reply *reply,
			       struct error *err)
{
	CLEANUP(local_workload_free) struct local_workload local = { 0 };
	autoanswer answer = { 0 };

	if (local_workload_read(request, reply->task, &local, err) < 0 ||
	    find_default(&local, &request->filter, &answer, err) < 0)
		return failure(err);
	return reply_set_answer(reply, &answer, err);
}

static void add_use_of_default(struct reply *reply, const char *name)
{
	text_printf(&reply->warning, "; using the default config of %s%s", name,
		    reply->best.adapted ? ", changed to fit the filter" : "");
}

/* On entry @err says why the engine gave no answer. */
static int fall_back(const struct query_request *request, struct reply *reply, struct error *err)
{
	const struct error cause = *err;

	if (request->words.task_name && query_request_load_task(request, &reply->task, err) < 0)
		return failure(err);
	if (request->require)
		return fail(err, ERR_NO_ANSWER, "a match by '%s' is required, but %s",
			    request->require, cause.message);
	if (request->workload)
		return fail(err, ERR_NO_ANSWER, "%s, and an AutoTVM workload has no default",
			    cause.message);
	if (!reply->task)
		return fail(err, ERR_NO_ANSWER, "%s, and without it the task '%s' is unknown",
			    cause.message, request->words.task_name);
	text_add(&reply->why_no_reply, cause.message);
	if (answer_with_default(request, reply, err) < 0)
		return err->kind == ERR_NO_ANSWER ? fail_at(err, "%s", cause.message)
						  : failure(err);
	text_add(&reply->warning, cause.message);
	add_use_of_default(reply, reply->task->name);
	return text_check(&reply->warning, err);
}

static void add_caveats(struct text *caveats, const struct answer *answer)
{
	if (answer->match != MATCH_MODEL)
		text_printf(caveats, "; it matches by %s only, and is from %s",
			    match_name(answer->match), answer->origin.target);
	if (!answer->exact_shape) {
		text_add(caveats, "; it was tuned for ");
		text_add_pairs(caveats, answer->origin.shape);
	}
	for (unsigned rest = answer->stale; rest; rest &= rest - 1)
		text_printf(caveats,
			    rest == answer->stale ? "; it is stale, from another %s" : " and %s",
			    staleness_name(rest));
	if (answer->stale & STALE_DRIVER)
		text_printf(caveats, " (%s)", answer->origin.driver);
}

void reply_describe_caveats(const struct query_request *request, struct reply *reply)
{
	const char *name = reply->task		      ? reply->task->name
			   : request->words.task_name ? request->words.task_name
						      : "the workload";
	const char *skipped = reply->best.skipped;
	autotext caveats = { 0 };

	add_caveats(&caveats, &reply->best);
	if (reply->best.match == MATCH_DEFAULT) {
		text_printf(&reply->warning, "nothing %s is tuned for this workload",
			    skipped ? "usable" : "near");
		add_use_of_default(reply, name);
	} else if (caveats.length > 0) {
		text_printf(&reply->warning, "the config for %s is not an exact match:%s", name,
			    caveats.data + 1);
	} else if (skipped) {
		text_printf(&reply->warning, "the config for %s is a runner-up", name);
	}
	if (skipped)
		text_printf(&reply->warning, "; a better one was skipped: %s", skipped);
	make_one_line(reply->warning.data);
}

static double timeout_of(const struct connection *connection, const struct query_request *request)
{
	if (request->timeout > 0)
		return request->timeout;
	return connection->socket_path && !request->require && !request->workload &&
			       !request->needs_engine
		       ? QUICK_SECONDS
		       : PATIENT_SECONDS;
}

/* A request with what only this process can add to it, which it owns. */
struct outgoing {
	const struct query_request *asked;
	struct query_request request;
	struct text compiler_version;
	struct digest_hex source_hash;
};

static void outgoing_free(struct outgoing *outgoing)
{
	json_decref(outgoing->request.words.task_definition);
	json_decref(outgoing->request.environment);
	text_free(&outgoing->compiler_version);
}

static int set_compiler_version(struct outgoing *outgoing, struct task_compilers compilers,
				struct error *err)
{
	text_free(&outgoing->compiler_version);
	query_request_add_compiler_version(&outgoing->compiler_version, outgoing->asked,
					   &compilers);
	outgoing->request.compiler_version = outgoing->compiler_version.data;
	return text_check(&outgoing->compiler_version, err);
}

/* Sets *@task if the request names a file. */
static int prepare(const struct query_request *asked, struct task **task, struct outgoing *out,
		   struct error *err)
{
	struct query_request *request = &out->request;

	out->asked = asked;
	*request = *asked;
	request->reads_dependencies = true;
	if (query_request_check(asked, err) < 0)
		return failure(err);
	if (asked->words.task_name && names_a_file(asked->words.task_name)) {
		request->words.task_name = NULL;
		if (task_load(asked->words.task_name, task, err) < 0 ||
		    task_to_query(*task, &request->words.task_definition, err) < 0)
			return failure(err);
	}
	/* The caller's compiler builds only host tasks, and a task's name does not say its kind. */
	if ((asked->words.task_name && (!*task || (*task)->kind->is_host) &&
	     set_compiler_version(out, task_compilers_of(*task), err) < 0) ||
	    build_environment_read(NULL, &request->environment, err) < 0)
		return failure(err);
	if (json_object_size(request->environment) == 0)
		json_decref(STEAL(request->environment));
	return 0;
}

static int post_once(struct connection *connection, const char *path,
		     const struct query_request *request, struct text *text, json_t **json,
		     struct error *err)
{
	struct http_call call = { .method = "POST", .path = path, .text = text };
	autojson *body = NULL;

	if (query_request_to_json(request, &body, err) < 0)
		return failure(err);
	connection_choose(connection);
	call.timeout = timeout_of(connection, request);
	call.body = body;
	return connection_call(connection, &call, json, err);
}

/* The engine opens no file for a client, so it is the client that hashes the dependencies. */
static int post(struct connection *connection, const char *path, struct outgoing *outgoing,
		struct reply *out, json_t **json, struct error *err)
{
	struct query_request *request = &outgoing->request;
	const json_t *list, *compilers;
	struct digest hash;

	if (post_once(connection, path, request, &out->text, json, err) < 0)
		return failure(err);
	list = json_object_get(*json, "dependencies");
	if (!list)
		return 0;
	dependencies_free(&out->dependencies);
	if (dependencies_from_json(list, &out->dependencies, err) < 0)
		return failure(err);
	compilers = json_object_get(*json, "compilers");
	if (compilers &&
	    set_compiler_version(outgoing, task_compilers_from_json(compilers), err) < 0)
		return failure(err);
	json_decref(STEAL(*json));
	text_free(&out->text);
	if (dependencies_refresh(&out->dependencies, request->environment, READ_CHANGED_FILES,
				 err) < 0)
		return failure(err);
	hash = dependencies_source_hash(&out->dependencies);
	outgoing->source_hash = digest_hex(&hash);
	request->source_hash = outgoing->source_hash.string;
	return post_once(connection, path, request, &out->text, json, err);
}

int ask_engine(struct connection *connection, const char *path, const struct query_request *request,
	       struct reply *out, json_t **json, struct error *err)
{
	CLEANUP(outgoing_free) struct outgoing outgoing = { 0 };

	if (prepare(request, &out->task, &outgoing, err) < 0)
		return failure(err);
	return post(connection, path, &outgoing, out, json, err);
}

int ask(struct connection *connection, const struct query_request *request, struct reply *out,
	struct error *err)
{
	CLEANUP(outgoing_free) struct outgoing outgoing = { 0 };
	autojson *json = NULL;
	int status;

	if (prepare(request, &out->task, &outgoing, err) < 0)
		return failure(err);
	status = post(connection, "/v1/best", &outgoing, out, &json, err);
	if (status == 0 && answer_from_json(json, &out->best, err) < 0)
		status = err->kind == ERR_INPUT
				 ? fail(err, ERR_UNREACHABLE,
					"the daemon sent something that is no answer")
				 : failure(err);
	if (status == ERR_INPUT || status == ERR_NO_ANSWER || (status < 0 && request->needs_engine))
		return status;
	if (status < 0)
		return fall_back(request, out, err);
	reply_describe_caveats(request, out);
	return text_check(&out->warning, err);
}

int ask_for_task(struct connection *connection, const struct query_request *request,
		 struct reply *reply, struct error *err)
{
	autojson *definition = NULL;
	autotext path = { 0 };
	const char *backend;

	if (query_request_load_task(request, &reply->task, err) < 0 ||
	    query_request_backend(request, &backend, err) < 0)
		return failure(err);
	if (reply->task)
		return 0;
	text_add(&path, "/v1/tasks/");
	text_add_url_part(&path, request->words.task_name);
	text_printf(&path, "?backend=%s", backend ? backend : "");
	if (text_check(&path, err) < 0 ||
	    connection_call(connection,
			    &(struct http_call){ .method = "GET",
						 .path = path.data,
						 .timeout = PATIENT_SECONDS },
			    &definition, err) < 0)
		return failure(err);
	reply->task_is_stored = true;
	return task_parse(definition, &reply->task, err);
}
