#include "base/file.h"
#include "cli/commands/transfer.h"

static int run_export(struct invocation *invocation, struct error *err)
{
	const char *const *options = invocation->options;
	const char *format = options[OPTION_FORMAT] ? options[OPTION_FORMAT] : "";
	autoreplacement file = { .fd = -1 };

	if (!options[OPTION_OUTPUT] && streq(format, "package") && isatty(STDOUT_FILENO))
		return fail_input(err, "a package is not text; give -o FILE");
	if ((options[OPTION_OUTPUT] && replacement_open(&file, options[OPTION_OUTPUT], err) < 0) ||
	    transfer_export(invocation, invocation->word_count, format, options[OPTION_VERSION],
			    options[OPTION_OUTPUT] ? file.fd : STDOUT_FILENO, err) < 0)
		return failure(err);
	return options[OPTION_OUTPUT] ? replacement_commit(&file, err) : 0;
}

const struct command export_command = {
	"export",
	"--format autotvm|t4|csv|package [TASK [DIM=VALUE...]]",
	"Print the records, or only those of a task or a target",
	TAKES(FORMAT) | TAKES(TARGET) | TAKES(OUTPUT) | TAKES(NAME) | TAKES(VERSION),
	0,
	SIZE_MAX,
	run_export,
};
