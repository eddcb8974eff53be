#include "client/format.h"
#include "client/locked.h"
#include "client/query_words.h"
#include "client/tvm_macros.h"
#include "core/file.h"
#include "core/log.h"
#include "core/overwrite.h"

static const struct format *choose_format(const struct invocation *invocation, struct error *err)
{
	const char *name = invocation->options[OPTION_FORMAT];

	if (name && streq(name, "source") && invocation->options[OPTION_WORKLOAD]) {
		error_set(err, ERR_INPUT, "an AutoTVM workload has no source here");
		return NULL;
	}
	if (!invocation->options[OPTION_JSON])
		return format_find(name ? name : "text", err);
	if (name && !streq(name, "json")) {
		error_set(err, ERR_INPUT, "give --json or --format %s, not both", name);
		return NULL;
	}
	return format_find("json", err);
}

static int find_answer(struct invocation *invocation, const struct question *question,
		       struct reply *reply, struct error *err)
{
	const char *path = invocation_lock_path(invocation);
	bool frozen = invocation->options[OPTION_FROZEN], exists = access(path, F_OK) == 0;
	autolockfile lock = { 0 };
	int found = 0;

	if (frozen && !exists)
		return fail(err, ERR_NO_ANSWER,
			    "there is no lock file %s; `autotune lock` makes one", path);
	overwrite_forbid(path);
	if (exists)
		found = lockfile_read(&lock, path, err) < 0
				? failure(err)
				: locked_answer(&lock, question, frozen, reply, err);
	if (found != 0)
		return MIN(found, 0);
	if (!exists)
		error_set(err, ERR_NO_ANSWER, "there is no lock file %s", path);
	if ((exists || !streq(path, DEFAULT_LOCK_FILE)) && !invocation->options[OPTION_QUIET])
		log_warning("%s", err->message);
	return ask(&invocation->connection, question, reply, err);
}

static int print(struct invocation *invocation, const struct format *format,
		 const struct question *question, struct reply *reply, struct text *text,
		 struct error *err)
{
	struct printable printable = { .answer = reply->answer,
				       .tvm_text = question->workload ? reply->text.data : NULL };
	autofree char *storage = NULL;
	struct shape shape;

	if (format->needs_task && question->task) {
		if (ask_for_task(&invocation->connection, question, reply, err) < 0 ||
		    shape_from_question(question, reply->task, &shape, &storage, err) < 0)
			return failure(err);
		if (streq(format->name, "source") && task_check_source(reply->task, err) < 0)
			return failure(err);
		printable.shape = &shape;
	}
	if (format->needs_task && printable.tvm_text &&
	    tvm_answer_check_macros(printable.tvm_text, err) < 0)
		return failure(err);
	format->print(text, &printable);
	return text_check(text, err);
}

static int run_get(struct invocation *invocation, struct error *err)
{
	const char *const *options = invocation->options;
	const struct format *format = choose_format(invocation, err);
	autoquerywords words = { 0 };
	autoreply reply = { 0 };
	autotext content = { 0 };

	if (!format || query_words_read(invocation, &words, err) < 0 ||
	    find_answer(invocation, &words.question, &reply, err) < 0 ||
	    print(invocation, format, &words.question, &reply,
		  options[OPTION_OUTPUT] ? &content : &invocation->output, err) < 0)
		return failure(err);
	if (reply.warning.length > 0 && !options[OPTION_QUIET])
		log_warning("%s", reply.warning.data);
	return options[OPTION_OUTPUT] ? file_update(options[OPTION_OUTPUT], &content, err) : 0;
}

const struct command get_command = {
	"get",
	QUERY_SYNOPSIS,
	"Print the best config as text, json, cflags, header, cmake, env or source",
	QUERY_OPTIONS | TAKES(FORMAT) | TAKES(OUTPUT) | TAKES(LOCK) | TAKES(FROZEN) |
		TAKES(TIMEOUT) | TAKES(QUIET),
	0,
	SIZE_MAX,
	run_get,
};
