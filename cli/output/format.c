#include "cli/output/format.h"

#include "cli/output/tvm_macros.h"
#include "cli/source/options.h"

static void add_shape(struct text *text, const struct printable *printable, macro_writer *write)
{
	if (!printable->shape)
		macros_of_tvm_answer(text, printable->tvm_text, write);
	else if (task_may_use_shape_macros(printable->shape->task))
		macros_of_shape(text, printable->shape, write);
}

void text_add_macros(struct text *text, const struct printable *printable, macro_writer *write)
{
	add_shape(text, printable, write);
	if (printable->shape)
		macros_of_params(text, printable->shape->task, printable->answer->config, write);
}

void text_add_variables(struct text *text, const struct printable *printable, macro_writer *write)
{
	add_shape(text, printable, write);
	if (printable->shape)
		macros_of_config(text, printable->answer->config, write);
}

json_t *printable_options(const struct printable *printable, const struct language *language)
{
	const struct task *task = printable->shape ? printable->shape->task : NULL;

	if (!task)
		return json_array();
	return options_of_language(task, printable->options,
				   language ? language : task->source.language);
}

const char *language_cmake_name(const struct language *language)
{
	static const char *const names[LANGUAGE_COUNT] = {
		[LANGUAGE_C] = "C", [LANGUAGE_CXX] = "CXX", [LANGUAGE_FORTRAN] = "Fortran"
	};

	return names[language->id];
}

bool task_mixes_in(const struct task *task, const struct language *language)
{
	for (size_t i = 0; language != task->source.language && i < task->source_count; i++)
		if (task->sources[i].language == language)
			return true;
	return false;
}
