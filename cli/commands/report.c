#include "base/file.h"
#include "cli/call.h"
#include "cli/command.h"
#include "report/codec.h"
#include "report/page/page.h"

static int run_report(struct invocation *invocation, struct error *err)
{
	const char *file = option_value(invocation, &output_option);
	autojson *json = NULL;
	autoreport report = { 0 };
	autotext path = { 0 };
	autotext content = { 0 };

	if (!file && !option_given(invocation, &json_option) && isatty(STDOUT_FILENO))
		return fail_input(err, "the report is a web page; give -o FILE");
	text_add(&path, "/v1/report");
	if (text_add_series_filter(&path, invocation, err) < 0 ||
	    invocation_call(invocation, "GET", path.data, NULL, &json, err) < 0)
		return failure(err);
	if (!invocation_print_json(invocation, json)) {
		report_from_json(json, &report);
		text_add_report_page(&invocation->output, &report);
	}
	if (!file)
		return 0;
	content = invocation->output;
	invocation->output = (struct text){ 0 };
	return file_update(file, &content, err);
}

const struct command report_command = {
	.name = "report",
	.synopsis = "[TASK [DIM=VALUE...]]",
	.summary = "Write one HTML page about the trials",
	.options = OPTIONS(&target_option, &output_option),
	.max_words = SIZE_MAX,
	.run = run_report,
};
