#include "client/program_task.h"

#include <ctype.h>

#include "client/question.h"

/* A number only if the command would get the same text back: 007 and 1.10 stay as they are. */
static json_t *word_to_json(const char *word)
{
	struct value value = value_from_word(word);
	autotext spelt = { 0 };

	text_add_value(&spelt, value);
	return streq(text_string(&spelt), word) ? value_to_json(value) : json_string(word);
}

/* Such as "[2**i for i in range(4)]" or "range(1, 9)". */
static bool is_expression(const char *text)
{
	return *text == '[' || after_prefix(text, "range(") || after_prefix(text, "list(");
}

static char *trim(char *word)
{
	size_t length = strlen(word);

	while (length > 0 && isspace((unsigned char)word[length - 1]))
		word[--length] = '\0';
	return word + strspn(word, " \t");
}

/* An empty value is of use among flags, and a slip among numbers. */
static int read_values(char *text, json_t **out, struct error *err)
{
	autojson *values = json_array();
	bool has_empty = false, has_word = false;
	char *word;

	if (is_expression(text))
		return json_give(out, json_string(text), err);
	while ((word = strsep(&text, ","))) {
		word = trim(word);
		has_empty |= !*word;
		has_word |= *word && !value_is_number(value_from_word(word));
		if (json_push(values, word_to_json(word), err) < 0)
			return failure(err);
	}
	if (has_empty && !has_word)
		return fail_input(err, "a value is missing");
	return json_give(out, STEAL(values), err);
}

/* Cuts @pair at its first "=". */
static int split_pair(char *pair, const json_t *known, char **value, struct error *err)
{
	char *sign = strchr(pair, '=');

	if (!sign)
		return fail_input(err, "'%s' has no '=' after the parameter's name", pair);
	*sign = '\0';
	*value = trim(sign + 1);
	return json_object_get(known, trim(pair)) ? fail_input(err, "%s is given twice", pair) : 0;
}

static int add_param(json_t *params, char *pair, struct error *err)
{
	json_t *values = NULL;
	char *text;

	if (split_pair(pair, params, &text, err) < 0 || read_values(text, &values, err) < 0)
		return failure(err);
	return json_put(params, trim(pair), values, err);
}

static int add_defaults(json_t *defaults, char *pairs, struct error *err)
{
	char *pair, *word;

	while ((pair = strsep(&pairs, ",")))
		if (split_pair(pair, defaults, &word, err) < 0 ||
		    json_put(defaults, trim(pair), word_to_json(word), err) < 0)
			return failure(err);
	return 0;
}

static int add_option(json_t *bundle, const struct repeated *given, struct error *err)
{
	autofree char *copy = strdup(given->value);

	if (!copy)
		return fail_memory(err);
	if (!is_utf8(copy))
		return fail_input(err, "it is not UTF-8");
	if (given->option == OPTION_PARAM)
		return add_param(json_object_get(bundle, "params"), copy, err);
	if (given->option == OPTION_DEFAULT)
		return add_defaults(json_object_get(bundle, "default"), copy, err);
	return json_push(json_object_get(bundle, "constraints"), json_string(copy), err);
}

static int from_options(const struct invocation *invocation, json_t **out, struct error *err)
{
	const char *const *options = invocation->options;
	autotask *task = NULL;

	if (!options[OPTION_NAME] || !options[OPTION_PARAM])
		return fail_input(err, "a command needs a --name and at least one --param, or the "
				       "file of an external task");
	if (json_give(out,
		      json_pack("{s:o, s:s, s:{}, s:[], s:o*}", "name",
				json_text(options[OPTION_NAME]), "backend", EXTERNAL_BACKEND,
				"params", "constraints", "default",
				options[OPTION_DEFAULT] ? json_object() : NULL),
		      err) < 0)
		return failure(err);
	for (size_t i = 0; i < invocation->repeated_count; i++)
		if (add_option(*out, &invocation->repeated[i], err) < 0)
			return fail_at(err, "--%s %s", option_name(invocation->repeated[i].option),
				       invocation->repeated[i].value);
	return task_parse(*out, &task, err);
}

static int from_file(const struct invocation *invocation, json_t **out, struct error *err)
{
	const char *word = invocation->words[0];
	autotask *task = NULL;

	if (invocation->options[OPTION_NAME] || invocation->repeated_count > 0)
		return fail_input(err,
				  "give a task file such as '%s', or --name and --param, not both",
				  word);
	if (!names_a_file(word))
		return fail_input(
			err, "'%s' is no task file; a command needs one, or --name and --param",
			word);
	if (task_load(word, &task, err) < 0)
		return failure(err);
	if (!task->is_external)
		return fail_input(err,
				  "%s has a kernel of its own; a command needs a task whose "
				  "backend is external",
				  word);
	return json_give(out, json_copy(task->bundle), err);
}

int program_task_make(const struct invocation *invocation, json_t **out, struct error *err)
{
	const char *const *options = invocation->options;
	autojson *bundle = NULL;

	if (options[OPTION_MINIMISE] && options[OPTION_MAXIMISE])
		return fail_input(err, "give --minimise or --maximise, not both");
	if ((invocation->dashes_at > 0 ? from_file : from_options)(invocation, &bundle, err) < 0)
		return failure(err);
	if ((options[OPTION_MINIMISE] || options[OPTION_MAXIMISE]) &&
	    json_put(bundle, "goal",
		     json_string(
			     goal_name(options[OPTION_MINIMISE] ? GOAL_MINIMISE : GOAL_MAXIMISE)),
		     err) < 0)
		return failure(err);
	*out = STEAL(bundle);
	return 0;
}
