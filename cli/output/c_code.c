/* The formats that a compiler reads: "header" and "source". */
#include "cli/output/format.h"
#include "cli/source/dispatcher.h"
#include "cli/source/options.h"
#include "cli/source/part.h"
#include "cli/source/source_file.h"

static bool has_line_comment(const char *value)
{
	for (bool is_quoted = false; *value; value++) {
		is_quoted ^= *value == '"';
		if (!is_quoted && after_prefix(value, "//"))
			return true;
	}
	return false;
}

/*
 * A command's value may be a glob or a URL, which in a header would start a comment. A kernel's
 * values were macros already when it was timed.
 */
static int check_header(const struct printable *printable, struct error *err)
{
	bool is_external = printable->shape->task->is_external;
	const char *name;
	json_t *value;

	json_object_foreach(printable->answer->config, name, value)
		if (json_is_string(value) &&
		    (!fits_macro(json_string_value(value)) ||
		     (is_external && has_line_comment(json_string_value(value)))))
			return fail_input(err,
					  "the value of %s holds a backslash or a comment, so it "
					  "cannot be a macro; use --format env or json",
					  name);
	return 0;
}

/* Such a header is for the kernel's callers, and so leaves out the options' own macros. */
static void add_prefixed_macros(struct text *text, const struct printable *printable)
{
	autotext macros = { 0 };

	text_add_macros(&macros, printable, write_define);
	for (char *rest = macros.data, *line; (line = strsep(&rest, "\n")) && *line;)
		text_printf(text, "#define %s%s\n", printable->prefix, line + strlen("#define "));
}

static int print_header(struct text *text, const struct printable *printable, struct error *err)
{
	const struct task *task = printable->shape ? printable->shape->task : NULL;
	autojson *options = printable_options(printable, NULL);

	if (task && check_header(printable, err) < 0)
		return failure(err);
	text_add_title(text, task ? task->name : "an AutoTVM workload", options);
	if (printable->prefix) {
		add_prefixed_macros(text, printable);
		return 0;
	}
	text_add_option_directives(text, options);
	text_add_macros(text, printable, write_define);
	return 0;
}

const struct output_format header_output = {
	.name = "header",
	.write_macro = write_define,
	.takes_prefix = true,
	.print = print_header,
};

static struct variant variant_of(const struct printable *printable)
{
	const char *timed_on = printable->answer->origin.target;

	return (struct variant){
		.shape = printable->shape,
		.config = printable->answer->config,
		.options = printable->options,
		.target = timed_on && *timed_on ? timed_on : printable->target,
		.prefix = printable->prefix,
		.compiler = printable->compiler,
	};
}

static int print_source(struct text *text, const struct printable *printable, struct error *err)
{
	struct variant variant = variant_of(printable);
	autosourcefile file = { 0 };

	if (printable->selection)
		return text_add_dispatched(text, printable->selection, err);
	if (source_file_add(&file, &variant, err) < 0 ||
	    source_file_check(&file, &variant, err) < 0)
		return failure(err);
	text_add(text, file.text.data);
	return 0;
}

static int print_source_files(json_t **files, const struct printable *printable, struct error *err)
{
	struct variant variant = variant_of(printable);

	return printable->selection ? dispatched_to_files(printable->selection, files, err)
				    : variant_to_files(&variant, files, err);
}

const struct output_format source_output = {
	.name = "source",
	.write_macro = write_define,
	.needs_source = true,
	.takes_ranges = true,
	.takes_prefix = true,
	.print = print_source,
	.print_files = print_source_files,
};
