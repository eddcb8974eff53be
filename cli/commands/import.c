#include <inttypes.h>

#include "base/log.h"
#include "base/memory.h"
#include "cli/call.h"
#include "cli/command.h"
#include "task/target/parse.h"
#include "task/target/target.h"
#include "task/task.h"

#define MAX_PROBLEMS_SHOWN 20

static const struct option_spec strict_option = {
	.name = "strict",
	.help = "refuse a file that has a bad line or record",
};

static int import_one(struct invocation *invocation, const char *file, json_t **report,
		      struct error *err)
{
	autotext path = { 0 };
	const char *goal;

	if (invocation_goal(invocation, &goal, err) < 0)
		return failure(err);
	text_printf(&path, "/v1/import?strict=%s",
		    option_given(invocation, &strict_option) ? "true" : "false");
	text_add_parameter(&path, "file", basename(file));
	text_add_parameters(&path, invocation, OPTIONS(&name_option, &target_option));
	text_add_parameter(&path, "goal", goal);
	return upload_file(invocation, path.data, file, report, err);
}

/* Leaves out the keys if they are the kind's own. */
static void add_target_option(struct text *command, const char *target)
{
	const char *keys = strstr(target, " -keys=");
	autofree char *shorter = keys ? xstrndup(target, (size_t)(keys - target)) : NULL;
	autotarget *parsed = NULL;
	struct error ignored;
	bool is_same = shorter && target_parse(shorter, &parsed, &ignored) == 0 &&
		       streq(parsed->text, target);

	text_add_shell_option(command, &target_option, is_same ? shorter : target);
}

/* A task's name and its shape are plain words, and need no quotes. */
static void print_recording(struct invocation *invocation, json_t *report)
{
	const char *task = json_get_string(report, "task");
	json_t *shape = json_object_get(report, "shape");
	autotext command = { 0 };

	if (json_get_integer(report, "unusable") > 0)
		log_warning("%s: the stored task %s does not allow %" PRId64
			    " of its successes, so those are not served",
			    json_get_string(report, "file"), task,
			    json_get_integer(report, "unusable"));
	if (json_get_integer(report, "usable") == 0 || option_given(invocation, &json_option))
		return;
	if (!streq(json_get_string(report, "objective"), "time"))
		invocation_print(invocation, "  ranked by %s; %s is better",
				 json_get_string(report, "objective"),
				 streq(json_get_string(report, "goal"), goal_name(GOAL_MAXIMISE))
					 ? "more"
					 : "less");
	text_printf(&command, "autotune get %s%s", task, json_object_size(shape) > 0 ? " " : "");
	text_add_pairs(&command, shape);
	add_target_option(&command, json_get_string(report, "target"));
	text_add_given_options(&command, invocation, OPTIONS(&store_option, &socket_option));
	invocation_print(invocation, "  %s", text_string(&command));
}

static void print_import(struct invocation *invocation, json_t *report)
{
	const char *file = json_get_string(report, "file");
	bool is_recording = json_object_get(report, "task");
	const char *unit = is_recording ? "record" : "line";
	int64_t bad = json_get_integer(report, "bad");
	json_t *problem;
	size_t i;

	json_array_foreach(json_object_get(report, "problems"), i, problem)
		if (i < MAX_PROBLEMS_SHOWN)
			log_warning("%s: %s %" PRId64 ": %s", file, unit,
				    json_get_integer(problem, unit),
				    json_get_string(problem, "message"));
	if (bad > MAX_PROBLEMS_SHOWN)
		log_warning("%s: and %" PRId64 " more bad %ss; --json lists the first thousand",
			    file, bad - MAX_PROBLEMS_SHOWN, unit);
	if (!option_given(invocation, &json_option))
		invocation_print(invocation,
				 "%s: %" PRId64 " imported, %" PRId64 " already there, %" PRId64
				 " bad",
				 file, json_get_integer(report, "imported"),
				 json_get_integer(report, "duplicates"), bad);
	if (is_recording)
		print_recording(invocation, report);
}

/* Each file stands alone: one that is refused does not stop the others. */
static int run_import(struct invocation *invocation, struct error *err)
{
	static const char *const counts[] = { "imported", "duplicates", "bad" };
	autojson *summary = json_pack("{s:i, s:i, s:i, s:[]}", counts[0], 0, counts[1], 0,
				      counts[2], 0, "files");
	int status = 0;

	for (size_t i = 0; i < invocation->word_count; i++) {
		autojson *report = NULL;
		struct error own;

		if (import_one(invocation, invocation->words[i], &report, &own) < 0) {
			if (status < 0)
				log_error("%s", err->message);
			*err = own;
			status = failure(err);
			continue;
		}
		print_import(invocation, report);
		for (size_t j = 0; j < ARRAY_SIZE(counts); j++)
			json_integer_set(json_object_get(summary, counts[j]),
					 json_get_integer(summary, counts[j]) +
						 json_get_integer(report, counts[j]));
		json_array_append(json_object_get(summary, "files"), report);
	}
	invocation_print_json(invocation, summary);
	return status;
}

const struct command import_command = {
	.name = "import",
	.synopsis = "FILE...",
	.summary = "Add the results of AutoTVM, Kernel Tuner, CLBlast, T4 or a package",
	.options = OPTIONS(&target_option, &name_option, GOAL_OPTION_GROUP, &strict_option),
	.min_words = 1,
	.max_words = SIZE_MAX,
	.run = run_import,
};
