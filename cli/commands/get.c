#include <sys/stat.h>

#include "base/directory.h"
#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/overwrite.h"
#include "cli/commands/query_words.h"
#include "cli/output/formats.h"
#include "cli/output/previous.h"
#include "cli/source/part.h"
#include "lib/lock/confirm.h"
#include "protocol/range_answer.h"

static const struct option_spec frozen_option = {
	.name = "frozen", .help = "exit 3 unless the lock file answers, for this very source"
};

static const struct option_spec prefix_option = {
	.name = "prefix",
	.value = "P",
	.help = "put P before each name that a source or header exports"
};

static const struct option_spec native_option = {
	.name = "native", .help = "start the options with -O2 -march=native, as when it was timed"
};

static int check_format_options(const struct invocation *invocation,
				const struct output_format *format, struct error *err)
{
	const char *prefix = option_value(invocation, &prefix_option);

	if (prefix && !format->takes_prefix)
		return fail_input(err, "--prefix is for the formats source and header");
	if (prefix && *prefix && !is_identifier(prefix))
		return fail_input(err,
				  "--prefix: '%s' cannot start a name; use letters, digits and _",
				  prefix);
	if (option_given(invocation, &native_option) && !format->takes_native)
		return fail_input(err, "--native is for the formats cflags, cmake and env");
	if (option_given(invocation, &native_option) && option_given(invocation, &target_option))
		return fail_input(err,
				  "--native is for this machine, so it cannot go with --target");
	return 0;
}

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
	return check_format_options(invocation, *out, err);
}

static int find_answer(struct invocation *invocation, const struct query_request *request,
		       struct reply *reply, struct error *err)
{
	const char *path = invocation_lock_path(invocation);
	autotext why_not = { 0 };
	int status;

	overwrite_forbid(path);
	status = ask_lock_first(&invocation->connection, path,
				option_given(invocation, &frozen_option), request, reply, &why_not,
				err);
	if (why_not.length > 0 && !option_given(invocation, &quiet_option))
		log_warning("%s", why_not.data);
	return status;
}

/* What one run of the command works with. Its reply is for the last --target. */
struct getter {
	struct invocation *invocation;
	const struct output_format *format;
	struct query_request request;
	struct reply reply;
	struct text kept_target; /* of a config that a file had */
	struct shape shape;
	struct range range;
	char *shape_storage;

	/* For a source with a dispatcher. */
	struct reply other_replies[INSTRUCTION_SET_COUNT - 1];
	struct machine_answer answers[INSTRUCTION_SET_COUNT];
	struct selection_request selection;
};

static void getter_free(struct getter *getter)
{
	query_words_free(&getter->request);
	reply_free(&getter->reply);
	for (size_t i = 0; i < ARRAY_SIZE(getter->other_replies); i++)
		reply_free(&getter->other_replies[i]);
	text_free(&getter->kept_target);
	free(getter->shape_storage);
}

static const char *prefix_of(const struct getter *getter)
{
	const char *prefix = option_value(getter->invocation, &prefix_option);

	return prefix && *prefix ? prefix : NULL;
}

static size_t count_targets(const struct getter *getter)
{
	size_t count = 0, next = 0;

	while (getter->format->needs_source &&
	       option_next(getter->invocation, &target_option, &next))
		count++;
	return count;
}

static void add_machine_answer(struct getter *getter, const struct answer *answer,
			       const char *target)
{
	const char *timed_on = answer->origin.target;

	/* With several targets, one that borrows another's config still has its own instructions.
	 */
	getter->answers[getter->selection.answer_count++] = (struct machine_answer){
		.target = timed_on && *timed_on && count_targets(getter) < 2 ? timed_on : target,
		.regions = getter->range.axis_count > 0 ? &answer->regions : NULL,
		.config = answer->config,
	};
}

static int ask_other_targets(struct getter *getter, struct error *err)
{
	size_t count = count_targets(getter), next = 0;

	if (count > INSTRUCTION_SET_COUNT)
		return fail_input(err,
				  "give at most %d targets, one for each of AVX-512, AVX2 and SSE2",
				  INSTRUCTION_SET_COUNT);
	for (size_t i = 0; i + 1 < count; i++) {
		struct query_request request = getter->request;
		struct reply *reply = &getter->other_replies[i];
		struct shape shape = getter->shape, last = getter->shape;

		request.words.target_text = option_next(getter->invocation, &target_option, &next);
		if (find_answer(getter->invocation, &request, reply, err) < 0)
			return fail_at(err, "%s", request.words.target_text);
		if (reply->warning.length > 0 && !option_given(getter->invocation, &quiet_option))
			log_warning("%s: %s", request.words.target_text, reply->warning.data);
		shape_follow_answer(&shape, &reply->best);
		shape_follow_answer(&last, &getter->reply.best);
		if (shape_is_open(&shape) != shape_is_open(&last))
			return fail_input(err,
					  "only some of the targets were tuned for a range that "
					  "holds this shape; ask for a range");
		add_machine_answer(getter, &reply->best, request.words.target_text);
	}
	return 0;
}

static int make_selection(struct getter *getter, struct printable *printable, struct error *err)
{
	getter->selection =
		(struct selection_request){ &getter->shape, &getter->range, getter->answers,
					    .prefix = printable->prefix,
					    .compiler = printable->compiler };
	if (ask_other_targets(getter, err) < 0)
		return failure(err);
	add_machine_answer(getter, printable->answer, printable->target);
	printable->selection = &getter->selection;
	return 0;
}

static int make_printable_answer(struct getter *getter, struct printable *out, struct error *err)
{
	const struct query_request *request = &getter->request;
	struct reply *reply = &getter->reply;

	*out = (struct printable){
		.answer = &reply->best,
		.tvm_text = request->workload ? reply->text.data : NULL,
		.prefix = prefix_of(getter),
		.compiler = option_value(getter->invocation, &compiler_option),
		.target = request->words.target_text,
		.is_native = option_given(getter->invocation, &native_option),
	};
	if (!getter->format->write_macro || !request->words.task_name)
		return 0;
	if (ask_for_task(&getter->invocation->connection, request, reply, err) < 0 ||
	    query_request_range(request, reply->task, &getter->shape, &getter->range,
				&getter->shape_storage, err) < 0)
		return failure(err);
	out->shape = &getter->shape;
	/* A stored task may be another user's, whose choice of program is not run unconfined. */
	if (!out->compiler && !reply->task_is_stored)
		out->compiler = reply->task->compiler;
	if ((getter->range.axis_count > 0 || count_targets(getter) > 1) &&
	    make_selection(getter, out, err) < 0)
		return failure(err);
	shape_follow_answer(&getter->shape, &reply->best);
	return 0;
}

static int print(struct getter *getter, struct text *text, struct error *err)
{
	struct printable printable;

	if (make_printable_answer(getter, &printable, err) < 0)
		return failure(err);
	return output_format_print(getter->format, printable, text, err);
}

/* True if no engine answered, and the reply now has the config that the file at @path holds. */
static bool keep_config(struct getter *getter, const char *path)
{
	struct reply *reply = &getter->reply;
	json_t *config = reply->why_no_reply.length == 0
				 ? NULL
				 : previous_output_config(path, getter->format, &getter->request,
							  reply->task, &getter->kept_target);

	if (!config)
		return false;
	answer_free(&reply->best);
	reply->best =
		(struct answer){ .config = config, .origin.target = getter->kept_target.data };
	text_free(&reply->warning);
	text_printf(&reply->warning, "%s; keeping the config in %s",
		    text_string(&reply->why_no_reply), path);
	return true;
}

static int write_file(const struct getter *getter, const char *path, const struct text *content,
		      struct error *err)
{
	if (file_update(path, content, err) < 0)
		return failure(err);
	if (getter->reply.why_no_reply.length == 0)
		previous_output_record(path, content, &getter->request, &getter->reply);
	return 0;
}

/* A new string that differs if the task or the command line does. */
static char *describe_origin(const struct getter *getter)
{
	const struct invocation *invocation = getter->invocation;
	autotext text = { 0 };

	text_add(&text, digest_hex(&getter->reply.task->definition_hash).string);
	for (size_t i = 0; i < invocation->word_count; i++)
		text_add_line(&text, invocation->words[i]);
	for (size_t i = 0; i < invocation->use_count; i++)
		text_printf(&text, "%s=%s\n", invocation->uses[i].option->name,
			    invocation->uses[i].value);
	return xstrdup(digest_hex((struct digest[]){ digest_of(text.data, text.length) }).string);
}

/* No config can be read back from a file that has several, so it stays whole or not at all. */
static int write_variants(struct getter *getter, const char *path, struct error *err)
{
	struct reply *reply = &getter->reply;
	autofree char *origin = describe_origin(getter);
	autotext content = { 0 };

	if (reply->why_no_reply.length > 0 && previous_output_has_origin(path, origin)) {
		text_free(&reply->warning);
		text_printf(&reply->warning, "%s; keeping %s", reply->why_no_reply.data, path);
		return 0;
	}
	if (print(getter, &content, err) < 0 || file_update(path, &content, err) < 0)
		return failure(err);
	if (reply->why_no_reply.length == 0)
		previous_output_record_origin(path, &content, origin);
	return 0;
}

static bool has_variants(struct getter *getter)
{
	autofree char *storage = NULL;
	struct range range = { 0 };
	struct error ignored;
	struct shape shape;

	return getter->reply.task &&
	       (count_targets(getter) > 1 ||
		(query_request_range(&getter->request, getter->reply.task, &shape, &range, &storage,
				     &ignored) == 0 &&
		 range.axis_count > 0));
}

static int write_output(struct getter *getter, const char *path, struct error *err)
{
	int status = find_answer(getter->invocation, &getter->request, &getter->reply, err);
	autotext content = { 0 };
	bool is_kept;

	if (has_variants(getter))
		return status < 0 ? status : write_variants(getter, path, err);
	is_kept = keep_config(getter, path);
	if (status < 0 && !is_kept)
		return status;
	/* Macros are written again, since the source or the options around them may be new. */
	if (is_kept && !getter->format->write_macro)
		return 0;
	return print(getter, &content, err) < 0 ? failure(err)
						: write_file(getter, path, &content, err);
}

static bool keep_config_in(struct getter *getter, const char *directory)
{
	const struct task *task = getter->reply.task;
	autojson *names = NULL;
	autofree char *path = NULL;

	if (!task || task->is_external)
		return false;
	names = part_file_names(task, prefix_of(getter));
	path = format_string("%s/%s", directory, json_get_string(names, task->source.name));
	return keep_config(getter, path);
}

static int write_directory(struct getter *getter, const char *directory, struct error *err)
{
	int status = find_answer(getter->invocation, &getter->request, &getter->reply, err);
	struct printable printable;
	autojson *files = NULL;
	const char *name;
	json_t *code;

	if ((has_variants(getter) || !keep_config_in(getter, directory)) && status < 0)
		return status;
	if (make_printable_answer(getter, &printable, err) < 0 ||
	    output_format_print_files(getter->format, printable, &files, err) < 0 ||
	    directory_create(directory, err) < 0)
		return failure(err);
	json_object_foreach(files, name, code) {
		autofree char *path = format_string("%s/%s", directory, name);
		autotext content = { 0 };

		text_add(&content, json_string_value(code));
		if (write_file(getter, path, &content, err) < 0)
			return failure(err);
		text_add_line(&getter->invocation->output, name);
	}
	return 0;
}

static bool names_directory(const char *path)
{
	struct stat status;

	return pattern_matches("*/", path) || (stat(path, &status) == 0 && S_ISDIR(status.st_mode));
}

static int answer(struct getter *getter, struct error *err)
{
	const char *path = option_value(getter->invocation, &output_option);

	if (path && getter->format->print_files && names_directory(path))
		return write_directory(getter, path, err);
	if (path)
		return write_output(getter, path, err);
	if (find_answer(getter->invocation, &getter->request, &getter->reply, err) < 0)
		return failure(err);
	return print(getter, &getter->invocation->output, err);
}

static int run_get(struct invocation *invocation, struct error *err)
{
	CLEANUP(getter_free) struct getter getter = { .invocation = invocation };

	if (choose_format(invocation, &getter.format, err) < 0 ||
	    query_words_read(invocation, &getter.request, err) < 0 || answer(&getter, err) < 0)
		return failure(err);
	if (getter.reply.warning.length > 0 && !option_given(invocation, &quiet_option))
		log_warning("%s", getter.reply.warning.data);
	return 0;
}

const struct command get_command = {
	.name = "get",
	.synopsis = QUERY_SYNOPSIS,
	.summary = "Print the best config as text, json, cflags, header, cmake, env or source",
	.options = OPTIONS(QUERY_OPTION_GROUP, &format_option, &output_option, &lock_option,
			   &frozen_option, &prefix_option, &native_option, &query_timeout_option,
			   &quiet_option),
	.max_words = SIZE_MAX,
	.run = run_get,
};
