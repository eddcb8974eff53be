/* Command lines. The input has a word on each line, and the first names the subcommand. */
#include <ctype.h>

#include "cli/external/task.h"
#include "graph/run/options.h"
#include "task/load/load.h"
#include "task/task.h"
#include "tests/fuzz/options.h"

#define MAX_WORDS 1024

static void add_without_blanks(struct text *text, const char *string)
{
	for (; *string; string++)
		if (!isspace((unsigned char)*string))
			text_add_bytes(text, string, 1);
}

/* As the command would get it. */
static void add_spelt(struct text *text, const json_t *json)
{
	struct value value;

	if (json_is_string(json)) {
		add_without_blanks(text, json_string_value(json));
		return;
	}
	must(value_from_json(json, &value));
	text_add_value(text, value);
}

/* Each NAME=VALUE or NAME=VALUE,VALUE... with a comma after it. */
static void add_pairs(struct text *text, json_t *object)
{
	json_t *values, *value;
	const char *name;
	size_t i;

	json_object_foreach(object, name, values) {
		add_without_blanks(text, name);
		text_add(text, "=");
		json_array_foreach(values, i, value) {
			text_add(text, i > 0 ? "," : "");
			add_spelt(text, value);
		}
		if (!json_is_array(values))
			add_spelt(text, values);
		text_add(text, ",");
	}
}

static void must_be_as_given(const struct invocation *invocation, const struct option_spec *option,
			     json_t *made)
{
	autotext given = { 0 };
	autotext spelt = { 0 };
	const char *value;
	json_t *item;
	size_t i;

	for (size_t next = 0; (value = option_next(invocation, option, &next));) {
		add_without_blanks(&given, value);
		text_add(&given, ",");
	}
	add_pairs(&spelt, made);
	json_array_foreach(made, i, item) {
		add_spelt(&spelt, item);
		text_add(&spelt, ",");
	}
	/* A list with a backslash is JSON, whose escapes are undone. */
	must(streq(text_string(&given), text_string(&spelt)) ||
	     (strchr(text_string(&given), '\\') && strstr(text_string(&given), "=[")));
}

static int check_tune_words(struct invocation *invocation, struct error *err)
{
	autojson *definition = NULL;
	autojson *dims = NULL;
	autojson *received = NULL;
	autotask *task = NULL;
	autotext sent = { 0 };

	if (program_task_make(invocation, &definition, &dims, err) < 0)
		return failure(err);
	text_add_json(&sent, definition, JSON_COMPACT);
	must(json_parse(text_string(&sent), sent.length, &received, err) == 0);
	must(task_parse(received, &task, err) == 0 && task->is_external);
	must_be_as_given(invocation, &param_option, json_object_get(received, "params"));
	must_be_as_given(invocation, &where_option, json_object_get(received, "constraints"));
	must_be_as_given(invocation, &default_option, json_object_get(received, "default"));
	return 0;
}

/* With no words, tune reads no file. */
static const struct command commands[] = {
	{
		.name = "tune",
		.synopsis = "OPTION...",
		.summary = "",
		.options = OPTIONS(COMMAND_OPTION_GROUP, &trials_option, &budget_option,
				   &seed_option, &strategy_option, &quiet_option),
		.run = check_tune_words,
	},
	{
		.name = "export",
		.synopsis = "TASK [DIM=VALUE...]",
		.summary = "",
		.options = OPTIONS(&target_option, &name_option, &format_option, &output_option,
				   &version_option),
		.min_words = 1,
		.max_words = SIZE_MAX,
		.run = check_selection,
	},
#ifdef HAVE_ONNX
	{
		.name = "run",
		.synopsis = "MODEL",
		.summary = "",
		.option_table = run_option_specs,
		.options = OPTIONS(RUN_OPTION_GROUP),
		.min_words = 1,
		.max_words = 1,
		.run = check_run_words,
	},
#endif
};

static bool invoke(const struct command *command, int count, char **words)
{
	CLEANUP(invocation_free) struct invocation invocation = { 0 };

	return accepted(command_invoke(command, count, words, &invocation, &fuzz_error));
}

bool fuzz_options(const struct text *input)
{
	autofree char *copy = strdup(text_string(input));
	char *words[MAX_WORDS + 1] = { 0 }, *rest = copy;
	const char *name = strsep(&rest, "\n");
	int count = 0;

	while (count < MAX_WORDS && rest && *rest)
		words[count++] = strsep(&rest, "\n");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (streq(commands[i].name, name))
			return invoke(&commands[i], count, words);
#ifndef HAVE_ONNX
	/* So that the seeds serve any build. */
	if (streq(name, "run"))
		return true;
#endif
	return false;
}
