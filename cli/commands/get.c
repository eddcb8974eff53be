#include "base/file.h"
#include "base/log.h"
#include "base/overwrite.h"
#include "cli/commands/query_words.h"
#include "cli/lock/confirm.h"
#include "cli/output/formats.h"
#include "cli/output/previous.h"

static const struct option_spec frozen_option = {
	.name = "frozen", .help = "exit 3 unless the lock file answers, for this very source"
};

static int choose_format(const struct invocation *invocation, const struct output_format **out,
			 struct error *err)
{
	const char *name = option_value(invocation, &format_option);
	bool wants_json = option_given(invocation, &json_option);

	if (wants_json && name && !streq(name, "json"))
		return fail_input(err, "give --json or --format %s, not both", name);
	if (output_format_find(wants_json ? "json" : name ? name : "text", out, err) < 0)
		return failure(err);
	if ((*out)->needs_source && option_given(invocation, &workload_option))
		return fail_input(err, "an AutoTVM workload has no source here");
	return 0;
}

static int find_answer(struct invocation *invocation, const struct query_request *request,
		       struct reply *reply, struct error *err)
{
	const char *path = invocation_lock_path(invocation);
	bool frozen = option_given(invocation, &frozen_option), exists = access(path, F_OK) == 0;
	autolockfile lock = { 0 };
	int found;

	overwrite_forbid(path);
	if (!exists) {
		error_set(err, ERR_NO_ANSWER, "there is no lock file %s%s", path,
			  frozen ? "; `autotune lock` makes one" : "");
		found = frozen ? ERR_NO_ANSWER : 0;
	} else if (lockfile_read(&lock, path, err) < 0) {
		return failure(err);
	} else {
		found = lock_confirmed_answer(&lock, &invocation->connection, request, frozen,
					      reply, err);
	}
	if (found != 0)
		return MIN(found, 0);
	if ((exists || !streq(path, DEFAULT_LOCK_FILE)) && !option_given(invocation, &quiet_option))
		log_warning("%s", err->message);
	return ask(&invocation->connection, request, reply, err);
}

static int print(struct invocation *invocation, const struct output_format *format,
		 const struct query_request *request, struct reply *reply, struct text *text,
		 struct error *err)
{
	struct printable printable = { .answer = &reply->best,
				       .tvm_text = request->workload ? reply->text.data : NULL };
	autofree char *storage = NULL;
	struct shape shape;

	if (format->write_macro && request->words.task_name) {
		if (ask_for_task(&invocation->connection, request, reply, err) < 0 ||
		    query_request_shape(request, reply->task, &shape, &storage, err) < 0)
			return failure(err);
		printable.shape = &shape;
	}
	return output_format_print(format, printable, text, err);
}

/* True if the reply now has the config that the file at @path holds. */
static bool keep_config(const char *path, const struct output_format *format,
			const struct query_request *request, struct reply *reply)
{
	json_t *config = previous_output_config(path, format, request, reply->task);

	if (!config)
		return false;
	answer_free(&reply->best);
	reply->best = (struct answer){ .config = config };
	text_free(&reply->warning);
	text_printf(&reply->warning, "%s; keeping the config in %s",
		    text_string(&reply->why_no_reply), path);
	return true;
}

static int write_output(struct invocation *invocation, const struct output_format *format,
			const struct query_request *request, struct reply *reply, struct error *err)
{
	const char *path = option_value(invocation, &output_option);
	int status = find_answer(invocation, request, reply, err);
	bool is_kept = reply->why_no_reply.length > 0 && keep_config(path, format, request, reply);
	autotext content = { 0 };

	if (status < 0 && !is_kept)
		return status;
	/* Macros are written again, since the source or the options around them may be new. */
	if (is_kept && !format->write_macro)
		return 0;
	if (print(invocation, format, request, reply, &content, err) < 0 ||
	    file_update(path, &content, err) < 0)
		return failure(err);
	if (reply->why_no_reply.length == 0)
		previous_output_record(path, &content, request, reply);
	return 0;
}

static int run_get(struct invocation *invocation, struct error *err)
{
	const struct output_format *format;
	autoquerywords request = { 0 };
	autoreply reply = { 0 };

	if (choose_format(invocation, &format, err) < 0 ||
	    query_words_read(invocation, &request, err) < 0)
		return failure(err);
	if (option_given(invocation, &output_option)) {
		if (write_output(invocation, format, &request, &reply, err) < 0)
			return failure(err);
	} else if (find_answer(invocation, &request, &reply, err) < 0 ||
		   print(invocation, format, &request, &reply, &invocation->output, err) < 0) {
		return failure(err);
	}
	if (reply.warning.length > 0 && !option_given(invocation, &quiet_option))
		log_warning("%s", reply.warning.data);
	return 0;
}

const struct command get_command = {
	.name = "get",
	.synopsis = QUERY_SYNOPSIS,
	.summary = "Print the best config as text, json, cflags, header, cmake, env or source",
	.options = OPTIONS(QUERY_OPTION_GROUP, &format_option, &output_option, &lock_option,
			   &frozen_option, &query_timeout_option, &quiet_option),
	.max_words = SIZE_MAX,
	.run = run_get,
};
