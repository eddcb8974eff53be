#include "client/ask.h"

#include <sys/stat.h>

#include "core/answer.h"
#include "core/builtin.h"
#include "core/device.h"
#include "core/isa.h"
#include "core/trial.h"

/* A build must not wait for a stuck daemon. With no default to fall back on, it is worth waiting.
 */
#define QUICK_SECONDS 0.15
#define PATIENT_SECONDS 30

void reply_free(struct reply *reply)
{
	json_decref(reply->answer);
	text_free(&reply->warning);
	task_free(reply->task);
}

/* A program or a directory that happens to be called "gemm" does not hide the task. */
static bool names_a_file(const char *word)
{
	const char *extension = strrchr(word, '.');
	struct stat status;

	if (!is_plain_word(word) || (extension && streq(extension, ".json")))
		return true;
	return stat(word, &status) == 0 && S_ISREG(status.st_mode) && !(status.st_mode & S_IXUSR);
}

int task_word_to_json(const char *word, struct task **task, json_t **out, struct error *err)
{
	if (!names_a_file(word))
		return json_give(out, json_string(word), err);
	if (task_load(word, task, err) < 0)
		return failure(err);
	*out = json_incref((*task)->bundle);
	return 0;
}

int shape_from_question(const struct question *question, const struct task *task,
			struct shape *shape, char **storage, struct error *err)
{
	shape_init(shape, task);
	if (!json_is_string(question->shape))
		return shape_read_json(shape, question->shape, err);
	*storage = strdup(json_string_value(question->shape));
	return *storage ? shape_read_pairs(shape, *storage, err) : fail_memory(err);
}

/* NULL if the question names no machine. */
static int asked_backend(const struct question *question, const char **backend, struct error *err)
{
	autotarget *target = NULL;

	*backend = question->device ? device_name_backend(question->device) : NULL;
	if (question->device && !*backend)
		return fail_input(err, "'%s' is no device; `autotune devices` lists them",
				  question->device);
	if (!question->target)
		return 0;
	return target_parse(question->target, &target, err) < 0
		       ? failure(err)
		       : target_backend(target, backend, err);
}

/* Leaves the reply without a task if there is no such built-in one. */
static int load_built_in(const struct question *question, struct reply *reply, struct error *err)
{
	const char *backend;
	int status = asked_backend(question, &backend, err);

	if (status == 0 && reply->task)
		return task_check_backend(reply->task, backend, err);
	if (status == 0)
		status = builtin_load(question->task, backend ? backend : CPU_DEVICE, &reply->task,
				      err);
	return status == ERR_NOT_FOUND ? 0 : status;
}

/* Without an engine we know the CPU's instruction set, and of other devices only their kind. */
static int guess_target(const struct question *question, const struct task *task,
			struct target **out, struct error *err)
{
	autotext text = { 0 };

	if (question->target)
		text_add(&text, question->target);
	else if (streq(task->backend, CPU_DEVICE))
		text_add_host_isa(&text);
	else
		text_add(&text, task->backend);
	return text_check(&text, err) < 0 ? failure(err)
					  : target_parse(text_string(&text), out, err);
}

static int answer_with_default(const struct question *question, struct reply *reply,
			       struct error *err)
{
	autoworkload *workload = NULL;
	autotarget *target = NULL;
	autofree char *storage = NULL;
	autotext text = { 0 };
	struct shape shape;

	if (guess_target(question, reply->task, &target, err) < 0 ||
	    shape_from_question(question, reply->task, &shape, &storage, err) < 0 ||
	    workload_new(&shape, target, &workload, err) < 0 ||
	    text_add_default_answer(&text, workload, err) < 0 || text_check(&text, err) < 0)
		return failure(err);
	return json_parse(text.data, text.length, &reply->answer, err);
}

/* On entry @err says why the engine gave no answer. */
static int fall_back(const struct question *question, struct reply *reply, struct error *err)
{
	const struct error cause = *err;

	if (load_built_in(question, reply, err) < 0)
		return failure(err);
	if (question->require)
		return fail(err, ERR_NO_ANSWER, "a match by '%s' is required, but %s",
			    question->require, cause.message);
	if (!reply->task)
		return fail(err, ERR_NO_ANSWER, "%s, and without it the task '%s' is unknown",
			    cause.message, question->task);
	if (answer_with_default(question, reply, err) < 0)
		return err->kind == ERR_NO_ANSWER ? fail_at(err, "%s", cause.message)
						  : failure(err);
	text_printf(&reply->warning, "%s; using the default config of %s", cause.message,
		    reply->task->name);
	return text_check(&reply->warning, err);
}

static void describe_doubts(const char *task, json_t *answer, struct text *warning)
{
	const char *match = json_get_string(answer, "match");
	json_t *origin = json_object_get(answer, "origin"), *stale;
	autotext doubts = { 0 };
	size_t i;

	if (streq(match, match_name(MATCH_DEFAULT))) {
		text_printf(warning,
			    "nothing is tuned for this workload; using the default config of %s",
			    task);
		return;
	}
	if (!streq(match, match_name(MATCH_MODEL)))
		text_printf(&doubts, "; it matches by %s only, and is from %s", match,
			    json_get_string(origin, "target"));
	if (!json_get_bool(answer, "exact_shape")) {
		text_add(&doubts, "; it was tuned for ");
		text_add_pairs(&doubts, json_object_get(origin, "shape"));
	}
	json_array_foreach(json_object_get(answer, "stale"), i, stale)
		text_printf(&doubts, i > 0 ? " and %s" : "; it is stale, from another %s",
			    json_is_string(stale) ? json_string_value(stale) : "?");
	if (doubts.length > 0)
		text_printf(warning, "the config for %s is not an exact match:%s", task,
			    doubts.data + 1);
}

/* The same words are refused whether or not a daemon runs. */
static int check_words(const struct question *question, struct error *err)
{
	enum cache_mode cache;
	enum match required;

	if (question->target && question->device)
		return fail_input(err, "give a device or a target, not both");
	if (question->cache && cache_mode_parse(question->cache, &cache, err) < 0)
		return failure(err);
	return question->require ? match_parse(question->require, &required, err) : 0;
}

static json_t *optional_text(const char *string)
{
	return string ? json_text(string) : json_null();
}

static double timeout_of(const struct connection *connection, const struct question *question)
{
	if (question->timeout > 0)
		return question->timeout;
	return connection->socket_path && !question->require ? QUICK_SECONDS : PATIENT_SECONDS;
}

int ask(struct connection *connection, const struct question *question, struct reply *out,
	struct error *err)
{
	autojson *task = NULL;
	autojson *body = NULL;
	int status;

	if (check_words(question, err) < 0 ||
	    task_word_to_json(question->task, &out->task, &task, err) < 0)
		return failure(err);
	body = json_pack("{s:O, s:O?, s:o, s:o, s:o, s:o}", "task", task, "shape", question->shape,
			 "target", optional_text(question->target), "device",
			 optional_text(question->device), "cache", optional_text(question->cache),
			 "require", optional_text(question->require));
	if (!body)
		return fail_memory(err);
	connection_choose(connection);
	status = connection_call(
		connection,
		&(struct http_call){ "POST", "/v1/best", body, timeout_of(connection, question) },
		&out->answer, err);
	if (status == 0 && !json_is_object(json_object_get(out->answer, "config"))) {
		json_decref(STEAL(out->answer));
		status = fail(err, ERR_UNREACHABLE, "the daemon sent something that is no answer");
	}
	if (status == ERR_INPUT || status == ERR_NO_ANSWER)
		return status;
	if (status < 0)
		return fall_back(question, out, err);
	describe_doubts(out->task ? out->task->name : question->task, out->answer, &out->warning);
	return text_check(&out->warning, err);
}

int ask_for_task(struct connection *connection, const struct question *question,
		 struct reply *reply, struct error *err)
{
	autojson *bundle = NULL;
	autotext path = { 0 };
	const char *backend;

	if (load_built_in(question, reply, err) < 0 || asked_backend(question, &backend, err) < 0)
		return failure(err);
	if (reply->task)
		return 0;
	text_add(&path, "/v1/tasks/");
	text_add_url_part(&path, question->task);
	text_printf(&path, "?backend=%s", backend ? backend : "");
	if (text_check(&path, err) < 0 ||
	    connection_call(connection,
			    &(struct http_call){ "GET", path.data, NULL, PATIENT_SECONDS }, &bundle,
			    err) < 0)
		return failure(err);
	return task_parse(bundle, &reply->task, err);
}
