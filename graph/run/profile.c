/* Each node's time, as a trace for Chrome or Perfetto. It comes from iterations of its own. */
#include "base/clock.h"
#include "base/file.h"
#include "graph/run/run.h"

#define MAX_PROFILED_ITERATIONS 100

static json_t *event_of(const struct run *run, const struct node *node, size_t iteration,
			double start, double seconds)
{
	const struct layer *layer = layer_of(&run->layers, node);

	return json_pack(
		"{s:s, s:s, s:s, s:f, s:f, s:i, s:i, s:{s:I, s:s, s:s*}}", "name", node->name,
		"cat", node->type, "ph", "X", "ts", start * 1e6, "dur", seconds * 1e6, "pid", 1,
		"tid", 1, "args", "iteration", (json_int_t)iteration + 1, "output",
		tensor_format(node->outputs[0]).string, "workload", layer ? layer->words : NULL);
}

struct tracer {
	struct run *run;
	bool by_host;
	double origin; /* by the host's clock */
	double end;    /* of the last event */
	json_t *events;
};

/* A device's clock only gives durations, so by that the nodes are laid end to end. */
static int trace_iteration(struct tracer *tracer, size_t iteration, struct error *err)
{
	const struct schedule *schedule = &tracer->run->schedule;

	for (size_t step = 0; step < schedule->step_count;) {
		const struct node *node = schedule->steps[step].node;
		double start = tracer->by_host ? clock_now() - tracer->origin : tracer->end;
		double total = 0, seconds;

		for (; step < schedule->step_count && schedule->steps[step].node == node; step++) {
			if (instance_time_step(tracer->run->copies, step, &seconds, err) < 0)
				return failure(err);
			total += seconds;
		}
		tracer->end = tracer->by_host ? clock_now() - tracer->origin : start + total;
		json_array_append_new(tracer->events, event_of(tracer->run, node, iteration, start,
							       tracer->end - start));
	}
	return 0;
}

static int write_trace(struct run *run, const char *path, bool by_host, struct error *err)
{
	autojson *document = json_pack("{s:[], s:s}", "traceEvents", "displayTimeUnit", "ms");
	struct tracer tracer = { run, by_host, clock_now(), 0,
				 json_object_get(document, "traceEvents") };
	autotext text = { 0 };

	if (!path)
		return 0;
	for (size_t i = 0; i < MAX(MIN(run->options.iterations, MAX_PROFILED_ITERATIONS), 1); i++)
		if (trace_iteration(&tracer, i, err) < 0)
			return failure(err);
	text_add_json(&text, document, JSON_COMPACT);
	text_add(&text, "\n");
	return file_update(path, &text, err);
}

int run_profile(struct run *run, struct error *err)
{
	if (write_trace(run, given(run, RUN_PROFILE), false, err) < 0)
		return failure(err);
	return write_trace(run, given(run, RUN_PROFILE_HOST), true, err);
}
