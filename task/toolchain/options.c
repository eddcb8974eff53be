#include "task/toolchain/options.h"

#define BLANKS " \t\n"

const char *const standard_host_options[] = {
	"-O2",
#if defined(__x86_64__) || defined(__i386__) || defined(__aarch64__) || defined(__arm__) || \
	defined(__s390x__)
	"-march=native",
#elif defined(__powerpc__)
	"-mcpu=native",
#endif
	NULL,
};

int task_param_at(const struct task *task, const char *at)
{
	size_t length = *at == '{' ? strspn(at + 1, IDENTIFIER_CHARACTERS) : 0;

	if (length == 0 || at[1 + length] != '}')
		return -1;
	for (size_t i = 0; i < task->param_count; i++)
		if (strncmp(task->params[i].name, at + 1, length) == 0 &&
		    !task->params[i].name[length])
			return (int)i;
	return -1;
}

/* False if it names a parameter that @config lacks. */
static bool add_expanded(struct text *text, const struct task *task, const json_t *config,
			 const char *option)
{
	for (const char *at = option; *at; at++) {
		int param = task_param_at(task, at);
		struct value value;

		if (param < 0) {
			text_add_bytes(text, at, 1);
			continue;
		}
		if (!value_from_json(json_object_get(config, task->params[param].name), &value))
			return false;
		text_add_value(text, value);
		at = strchr(at, '}');
	}
	return true;
}

static size_t word_length(const char *word)
{
	bool is_quoted = false;
	size_t length = 0;

	for (; word[length] && (is_quoted || !strchr(BLANKS, word[length])); length++)
		is_quoted ^= word[length] == '"';
	return length;
}

static void add_words(json_t *words, const char *at, bool splits)
{
	while (*(at += splits ? strspn(at, BLANKS) : 0)) {
		size_t length = splits ? word_length(at) : strlen(at);

		json_array_append_new(words, json_stringn(at, length));
		at += length;
	}
}

json_t *task_compile_options(const struct task *task, const json_t *config)
{
	json_t *words = json_array(), *option;
	size_t i;

	json_array_extend(words, task->package_compile_flags);
	json_array_foreach(task->options, i, option) {
		const char *written = json_string_value(option);
		autotext expanded = { 0 };

		/* A value that is a whole option may also be several. */
		if (add_expanded(&expanded, task, config, written))
			add_words(words, text_string(&expanded),
				  task->kind->splits_options || task_param_at(task, written) >= 0);
	}
	return words;
}

json_t *task_link_options(const struct task *task)
{
	json_t *words = json_array(), *library;
	size_t i;

	json_array_foreach(task->libraries, i, library) {
		const char *name = json_string_value(library);

		json_array_append_new(words, json_sprintf("%s%s", *name == '/' ? "" : "-l", name));
	}
	json_array_extend(words, task->package_link_flags);
	return words;
}

json_t *task_options(const struct task *task, const json_t *config)
{
	json_t *words = task_compile_options(task, config);
	autojson *for_linker = task_link_options(task);

	json_array_extend(words, for_linker);
	return words;
}

json_t *task_varying_options(const struct task *task)
{
	const json_t *lists = json_object_get(task->definition, "params");
	json_t *words = json_array(), *option, *value;
	size_t i, j;

	json_array_foreach(task->options, i, option) {
		const char *written = json_string_value(option), *at = written;
		const char *name;

		while (*at && task_param_at(task, at) < 0)
			at++;
		name = *at ? task->params[task_param_at(task, at)].name : "";
		json_array_foreach(json_object_get(lists, name), j, value) {
			autojson *config = json_pack("{s:O}", name, value);
			autotext expanded = { 0 };

			if (add_expanded(&expanded, task, config, written))
				add_words(words, text_string(&expanded),
					  task->kind->splits_options || at == written);
		}
	}
	return words;
}

void text_add_task_paths(struct text *text, const struct task *task)
{
	autojson *options = task_options(task, NULL);
	autojson *varying = task_varying_options(task);
	json_t *option;
	size_t i;

	json_array_extend(options, varying);
	json_array_foreach(options, i, option) {
		const char *word = json_string_value(option), *path = strchr(word, '/');

		if (pattern_matches(
			    "?(-@([IL]|isystem|iquote|idirafter|include|Wl,-rpath[,=]))/*([!:])",
			    word))
			text_printf(text, "%s%s", text->length > 0 ? ":" : "", path);
	}
}

static bool any_matches(const json_t *strings, const char *pattern)
{
	json_t *string;
	size_t i;

	json_array_foreach(strings, i, string)
		if (pattern_matches(pattern, json_string_value(string)))
			return true;
	return false;
}

bool task_may_have_option(const struct task *task, const char *pattern)
{
	const json_t *values = json_object_get(task->definition, "params");

	for (size_t i = 0; i < task->param_count; i++)
		if (task->params[i].is_in_options &&
		    any_matches(json_object_get(values, task->params[i].name), pattern))
			return true;
	return any_matches(task->options, pattern) ||
	       any_matches(task->package_compile_flags, pattern) ||
	       any_matches(task->package_link_flags, pattern);
}
