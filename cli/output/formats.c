#include "cli/output/formats.h"

#include "cli/output/tvm_macros.h"
#include "cli/source/options.h"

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

static json_t *options_of(const struct printable *printable)
{
	autojson *own = NULL;
	json_t *options;

	if (!printable->shape)
		return NULL;
	own = task_options_list(printable->shape->task, printable->answer->config);
	options = printable->is_native && printable_is_for_host(printable) ? standard_options_list()
									   : json_array();
	json_array_extend(options, own);
	return options;
}

int output_format_print(const struct output_format *format, struct printable printable,
			struct text *text, struct error *err)
{
	autojson *options = options_of(&printable);

	printable.options = options;
	if (printable.tvm_text && format->write_macro &&
	    tvm_answer_check_macros(printable.tvm_text, err) < 0)
		return failure(err);
	return format->print(text, &printable, err);
}

int output_format_print_files(const struct output_format *format, struct printable printable,
			      json_t **files, struct error *err)
{
	autojson *options = options_of(&printable);

	printable.options = options;
	return format->print_files(files, &printable, err);
}
