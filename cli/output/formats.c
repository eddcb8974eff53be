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

/* Each variant of a range sets the rest for itself. */
static void keep_common_options(const struct printable *printable, json_t *options)
{
	autojson *variants = regions_list_variants(&printable->answer->regions);

	for (size_t i = 0; i < json_array_size(variants); i++) {
		autojson *own =
			task_options_list(printable->shape->task, json_array_get(variants, i));

		for (size_t at = json_array_size(options); at-- > 0;)
			if (!options_include(own, json_array_get(options, at)))
				json_array_remove(options, at);
	}
}

static json_t *options_of(const struct printable *printable)
{
	autojson *own = NULL;
	json_t *options;

	if (!printable->shape)
		return NULL;
	own = task_options_list(printable->shape->task, printable->answer->config);
	if (printable->selection)
		keep_common_options(printable, own);
	options = printable->is_native && printable_is_for_host(printable) ? standard_options_list()
									   : json_array();
	json_array_extend(options, own);
	return options;
}

static int check_one_config(const struct output_format *format, const struct printable *printable,
			    struct error *err)
{
	autojson *variants = NULL;

	if (!printable->selection || !format->write_macro || format->takes_ranges)
		return 0;
	variants = regions_list_variants(&printable->answer->regions);
	if (json_array_size(variants) > 1)
		return fail_input(err,
				  "the range has %zu configs, and --format %s holds one; ask for "
				  "one size, or use --format source",
				  json_array_size(variants), format->name);
	return 0;
}

int output_format_print(const struct output_format *format, struct printable printable,
			struct text *text, struct error *err)
{
	autojson *options = options_of(&printable);

	printable.options = options;
	if (check_one_config(format, &printable, err) < 0)
		return failure(err);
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
