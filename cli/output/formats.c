#include "cli/output/formats.h"

#include "cli/output/task_options.h"
#include "cli/output/tvm_macros.h"

/* Each NAME is the NAME_output of a file beside this one. */
#define OUTPUT_FORMATS(X) X(text) X(json) X(cflags) X(header) X(cmake) X(env) X(source)

#define DECLARE(name) extern const struct output_format name##_output;
#define ADDRESS(name) &name##_output,

OUTPUT_FORMATS(DECLARE)
static const struct output_format *const formats[] = { OUTPUT_FORMATS(ADDRESS) };

int output_format_find(const char *name, const struct output_format **out, struct error *err)
{
	autotext known = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		*out = formats[i];
		if (streq(formats[i]->name, name))
			return 0;
		text_add_item(&known, formats[i]->name);
	}
	return fail_input(err, "unknown format '%s'; the formats are %s", name, known.data);
}

int output_format_print(const struct output_format *format, struct printable printable,
			struct text *text, struct error *err)
{
	autojson *options = printable.shape ? task_options_list(printable.shape->task) : NULL;

	printable.options = options;
	if (printable.shape && format->check && format->check(&printable, err) < 0)
		return failure(err);
	if (printable.tvm_text && format->write_macro &&
	    tvm_answer_check_macros(printable.tvm_text, err) < 0)
		return failure(err);
	format->print(text, &printable);
	return 0;
}
