#include "task/toolchain/compilers.h"

#include "task/toolchain/compiler.h"

struct task_compilers task_compilers_of(const struct task *task)
{
	bool is_on_host = task && task->kind->is_host;
	struct task_compilers compilers = { .main = is_on_host ? task->source.language : C_LANGUAGE,
					    .command = is_on_host ? task->compiler : NULL };

	compilers.uses[compilers.main->id] = true;
	for (size_t i = 0; is_on_host && i < task->source_count; i++)
		compilers.uses[task->sources[i].language->id] = true;
	return compilers;
}

bool task_compilers_are_plain(const struct task_compilers *compilers)
{
	for (size_t i = 0; i < LANGUAGE_COUNT; i++)
		if (compilers->uses[i] && i != LANGUAGE_C)
			return false;
	return !compilers->command;
}

json_t *task_compilers_to_json(const struct task_compilers *compilers)
{
	json_t *uses = json_object();

	for (size_t i = 0; i < LANGUAGE_COUNT; i++)
		json_object_set_new(uses, languages[i].name, json_boolean(compilers->uses[i]));
	return json_pack("{s:s, s:o, s:s*}", "main", compilers->main->name, "uses", uses, "command",
			 compilers->command);
}

struct task_compilers task_compilers_from_json(const json_t *json)
{
	struct task_compilers compilers = {
		.main = C_LANGUAGE, .command = json_string_value(json_object_get(json, "command"))
	};

	for (size_t i = 0; i < LANGUAGE_COUNT; i++) {
		compilers.uses[i] = json_get_bool(json_object_get(json, "uses"), languages[i].name);
		if (streq(json_get_string(json, "main"), languages[i].name))
			compilers.main = &languages[i];
	}
	compilers.uses[compilers.main->id] = true;
	return compilers;
}

const char *task_compiler_for(const struct task_compilers *compilers,
			      const struct language *language, const char *given,
			      const char *variable)
{
	if (language == compilers->main && (given || compilers->command))
		return given ? given : compilers->command;
	return variable && variable[strspn(variable, " \t")] ? variable : NULL;
}

void text_add_further_version(struct text *text, const char *version)
{
	text_add(text, text->length > 0 ? ", with " : "");
	text_add(text, text->length > 0 ? compiler_version_without_name(version) : version);
}
