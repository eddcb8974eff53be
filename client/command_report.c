#include "client/command.h"

static int run_report(struct invocation *invocation, struct error *err)
{
	return invocation_call(invocation, "GET", "/v1/report", NULL, &(json_t *){ NULL }, err);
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
