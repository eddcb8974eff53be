/* autotune-run, which `autotune run` becomes. The model runs here, and never in the daemon. */
#include "base/memory.h"
#include "base/overwrite.h"
#include "graph/run/options.h"
#include "graph/run/stages.h"

static const struct command run_command = {
	.name = "run",
	.synopsis = "MODEL.onnx",
	.summary = RUN_SUMMARY,
	.option_table = run_option_specs,
	.options = OPTIONS(RUN_OPTION_GROUP),
	.min_words = 1,
	.max_words = 1,
	.run = run_stages,
};

int main(int argc, char **argv)
{
	struct invocation invocation = { 0 };
	struct error err;

	memory_exit_on_failure();
	overwrite_track_inputs();
	return invocation_end(&invocation,
			      command_invoke(&run_command, argc - 1, argv + 1, &invocation, &err),
			      &err);
}
