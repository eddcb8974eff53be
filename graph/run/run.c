#include "graph/run/run.h"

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
