#include <inttypes.h>

#include "cli/call.h"
#include "cli/command.h"

static const struct option_spec older_than_option = {
	.name = "older-than",
	.value = "TIME",
	.help = "spare what is newer than this (90d)",
};

static const struct option_spec keep_option = {
	.name = "keep",
	.value = "N",
	.help = "spare each workload's N best trials (20)",
};

static const struct option_spec dry_run_option = {
	.name = "dry-run",
	.help = "only count what would go",
};

static int run_prune(struct invocation *invocation, struct error *err)
{
	bool is_dry_run = option_given(invocation, &dry_run_option);
	autojson *pruned = NULL;
	autotext path = { 0 };

	text_add(&path, "/v1/prune");
	text_add_parameter(&path, "older_than", option_value(invocation, &older_than_option));
	text_add_parameter(&path, "keep", option_value(invocation, &keep_option));
	text_add_parameter(&path, "dry_run", is_dry_run ? "true" : NULL);
	if (long_call(invocation, "POST", path.data, &pruned, err) < 0)
		return failure(err);
	if (!invocation_print_json(invocation, pruned))
		invocation_print(
			invocation,
			"%s %.1f MB. Jobs: %" PRId64 ", trials: %" PRId64 ", play-offs: %" PRId64
			", failures' logs: %" PRId64,
			is_dry_run ? "Would delete" : "Deleted",
			json_get_number(pruned, "bytes") / 1e6, json_get_integer(pruned, "jobs"),
			json_get_integer(pruned, "trials"), json_get_integer(pruned, "playoffs"),
			json_get_integer(pruned, "logs"));
	return 0;
}

const struct command prune_command = {
	.name = "prune",
	.synopsis = "[--older-than TIME] [--keep N] [--dry-run]",
	.summary = "Delete old jobs and old losing trials; no answer changes",
	.options = OPTIONS(&older_than_option, &keep_option, &dry_run_option),
	.run = run_prune,
};
