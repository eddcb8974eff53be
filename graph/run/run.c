#include "graph/run/run.h"

#include "base/log.h"
#include "task/target/host.h"

void run_free(struct run *run)
{
	for (size_t i = 0; run->copies && i < run->options.copies; i++)
		instance_free(&run->copies[i]);
	free(run->copies);
	schedule_free(&run->schedule);
	layers_free(&run->layers);
	runtime_free(&run->runtime);
	target_free(run->target);
	graph_free(&run->graph);
	json_decref(run->report);
}

struct pass_options run_pass_options(const struct run *run)
{
	bool is_host = run->runtime.backend->is_host;
	const struct pass_options options = {
		.disabled = run->options.disabled_passes,
		.is_host = is_host,
		.alignment = runtime_alignment(&run->runtime),
		.has_bfloat16 = is_host && !run->target && host_multiplies_bfloat16(),
		.wants_bfloat16 = given(run, RUN_BFLOAT16) != NULL,
	};

	if (options.wants_bfloat16 && !options.has_bfloat16)
		log_warning("--bfloat16 changes nothing, since %s",
			    run->target ? "--target does not say whether the CPU multiplies those"
			    : is_host	? "this CPU has no instruction for it"
					: "it is only for the CPU");
	return options;
}
