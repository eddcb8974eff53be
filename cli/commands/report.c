#include "base/file.h"
#include "cli/commands/transfer.h"
#include "report/page/page.h"

static int run_report(struct invocation *invocation, struct error *err)
{
	const char *file = invocation->options[OPTION_OUTPUT];
	autojson *report = NULL;
	autotext path = { 0 };
	autotext content = { 0 };

	if (!file && !invocation->options[OPTION_JSON] && isatty(STDOUT_FILENO))
		return fail_input(err, "the report is a web page; give -o FILE");
	text_add(&path, "/v1/report");
	if (text_add_selection(&path, invocation, invocation->word_count, err) < 0 ||
	    invocation_call(invocation, "GET", path.data, NULL, &report, err) < 0)
		return failure(err);
	if (!invocation_print_json(invocation, report))
		text_add_report_page(&invocation->output, report);
	if (!file)
		return 0;
	content = invocation->output;
	invocation->output = (struct text){ 0 };
	return text_check(&content, err) < 0 ? failure(err) : file_update(file, &content, err);
}

const struct command report_command = {
	"report",
	"[TASK [DIM=VALUE...]]",
	"Write one HTML page about the trials",
	TAKES(TARGET) | TAKES(OUTPUT),
	0,
	SIZE_MAX,
	run_report,
};
