/* The formats that give the whole answer, and no macros: "text" and "json". */
#include "cli/output/format.h"
#include "cli/output/summary.h"

static int print_text(struct text *text, const struct printable *printable, struct error *err)
{
	text_add_answer_summary(text, printable->answer, 0);
	return text_check(text, err);
}

const struct output_format text_output = {
	.name = "text",
	.print = print_text,
};

static int print_json(struct text *text, const struct printable *printable, struct error *err)
{
	autojson *json = answer_to_json(printable->answer);

	if (printable->tvm_text)
		text_add(text, printable->tvm_text);
	else
		text_add_json(text, json, 0);
	text_add(text, "\n");
	return text_check(text, err);
}

const struct output_format json_output = {
	.name = "json",
	.print = print_json,
};
