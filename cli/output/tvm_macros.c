#include "cli/output/tvm_macros.h"

#include <ctype.h>

#include "task/autotvm.h"

static void add_literal(struct text *text, const struct py_node *node)
{
	autotext content = { 0 };

	if (node->type == PY_STRING)
		text_add_py_string(&content, node);
	else
		text_add_py_canonical(&content, node);
	text_add(text, "\"");
	for (const unsigned char *at = (const unsigned char *)text_string(&content); *at; at++)
		text_printf(text, isalnum(*at) || *at == '_' ? "%c" : "\\%03o", *at);
	text_add(text, "\"");
}

static void add_macros(struct text *text, struct text *name, const struct py_node *node,
		       macro_writer *write)
{
	const struct py_node *item = node + 1;
	size_t length = name->length;
	autotext value = { 0 };

	for (size_t i = 0; node->type == PY_ARRAY && i < node->count; i++, item = py_next(item)) {
		name->length = length;
		text_printf(name, "_%zu", i);
		add_macros(text, name, item, write);
	}
	if (node->type == PY_ARRAY)
		return;
	if (node->type == PY_BOOL || node->type == PY_NUMBER)
		text_add_py_canonical(&value, node);
	else
		add_literal(&value, node);
	write(text, text_string(name), text_string(&value));
}

void macros_of_tvm_answer(struct text *text, const char *answer, macro_writer *write)
{
	const struct py_node *knobs;
	autopyjson json = { 0 };
	struct error reported; /* by tvm_answer_check_macros() */

	if (pyjson_parse(&json, answer, &reported) < 0)
		return;
	knobs = tvm_knobs(py_member(json.nodes, "config"));
	if (!knobs)
		return;
	for (const struct py_node *knob = knobs + 1; knob < py_next(knobs); knob = py_next(knob)) {
		const struct py_node *label = py_item(knob, 0), *value = py_item(knob, 2);
		autotext name = { 0 };

		if (!py_is(label, PY_STRING) || !value)
			continue;
		text_add(&name, "TVM_");
		for (size_t j = 1; j + 1 < label->length; j++)
			text_add_bytes(
				&name,
				isalnum((unsigned char)label->text[j]) ? &label->text[j] : "_", 1);
		add_macros(text, &name, value, write);
	}
}

static void write_name(struct text *text, const char *name, const char *value)
{
	(void)value;
	text_add_line(text, name);
}

int tvm_answer_check_macros(const char *answer, struct error *err)
{
	autojson *seen = json_object();
	autotext names = { 0 };
	autopyjson json = { 0 };
	char *rest, *name;

	if (pyjson_parse(&json, answer, err) < 0)
		return failure(err);
	macros_of_tvm_answer(&names, answer, write_name);
	for (rest = names.data; (name = strsep(&rest, "\n")) && *name;) {
		if (json_object_get(seen, name))
			return fail_input(err,
					  "two of the config's knobs would be the macro %s; use "
					  "--format json",
					  name);
		json_object_set_new(seen, name, json_true());
	}
	return 0;
}
