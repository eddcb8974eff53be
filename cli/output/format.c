#include "cli/output/format.h"

#include "cli/output/tvm_macros.h"

void text_add_macros(struct text *text, const struct printable *printable, macro_writer *write)
{
	if (!printable->shape) {
		macros_of_tvm_answer(text, printable->tvm_text, write);
		return;
	}
	if (task_may_use_shape_macros(printable->shape->task))
		macros_of_shape(text, printable->shape, write);
	macros_of_config(text, printable->answer->config, write);
}

void text_add_options(struct text *text, const struct printable *printable)
{
	json_t *option;
	size_t i;

	json_array_foreach(printable->options, i, option) {
		text_add(text, text->length > 0 ? " " : "");
		text_add_shell_word(text, json_string_value(option));
	}
}
