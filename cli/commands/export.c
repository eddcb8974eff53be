#include "base/replacement.h"
#include "cli/call.h"
#include "cli/command.h"

/* The daemon has the table of formats, and refuses a name that is not in it. */
static int run_export(struct invocation *invocation, struct error *err)
{
	const char *format = option_value(invocation, &format_option);
	const char *output = option_value(invocation, &output_option);
	autoreplacement file = { .fd = -1 };
	autotext path = { 0 };

	if (!output && format && streq(format, "package") && isatty(STDOUT_FILENO))
		return fail_input(err, "a package is not text; give -o FILE");
	text_add(&path, "/v1/export");
	text_add_parameter(&path, "format", format ? format : "");
	text_add_parameters(&path, invocation, OPTIONS(&name_option, &version_option));
	if ((output && replacement_open(&file, output, err) < 0) ||
	    text_add_series_filter(&path, invocation, err) < 0 ||
	    download(invocation, path.data, output ? file.fd : STDOUT_FILENO, err) < 0)
		return failure(err);
	return output ? replacement_commit(&file, err) : 0;
}

const struct command export_command = {
	.name = "export",
	.synopsis = "--format autotvm|t4|csv|package [TASK [DIM=VALUE...]]",
	.summary = "Print the records, or only those of a task or a target",
	.options = OPTIONS(&target_option, &name_option, &format_option, &output_option,
			   &version_option),
	.max_words = SIZE_MAX,
	.run = run_export,
};
