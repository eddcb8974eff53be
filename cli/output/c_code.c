/* The formats that a C compiler reads: "header" and "source". */
#include "cli/output/format.h"
#include "cli/output/task_options.h"
#include "task/source/include.h"

static void add_title(struct text *text, const struct printable *printable)
{
	autotext options = { 0 };

	text_printf(text, HEADER_START "%s, from autotune. */\n",
		    printable->shape ? printable->shape->task->name : "an AutoTVM workload");
	text_add_options(&options, printable);
	if (options.length == 0)
		return;
	make_one_line(options.data);
	text_add(text, "/* It was timed with the options ");
	/* A shell reads '' as nothing, and here it keeps an option from ending the comment. */
	for (const char *at = options.data; *at; at++)
		text_printf(text, after_prefix(at, "*/") || after_prefix(at, "/*") ? "%c''" : "%c",
			    *at);
	text_add(text, " */\n");
}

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

static void print_header(struct text *text, const struct printable *printable)
{
	add_title(text, printable);
	text_add_option_directives(text, printable->options);
	text_add_macros(text, printable, write_define);
}

const struct output_format header_output = {
	.name = "header",
	.write_macro = write_define,
	.check = check_header,
	.print = print_header,
};

static int check_source(const struct printable *printable, struct error *err)
{
	return task_check_source(printable->shape->task, err);
}

static void print_source(struct text *text, const struct printable *printable)
{
	add_title(text, printable);
	if (printable_is_for_host(printable))
		text_add_option_pragmas(text, printable->options);
	text_add_option_directives(text, printable->options);
	text_add_macros(text, printable, write_define);
	text_add(text, "\n");
	source_add_unmarked(text, printable->shape->task->source.text);
}

const struct output_format source_output = {
	.name = "source",
	.write_macro = write_define,
	.needs_source = true,
	.check = check_source,
	.print = print_source,
};
