#include "graph/passes/passes.h"

#include "graph/passes/verify.h"

const struct pass *const passes[PASS_COUNT] = {
	[PASS_SHAPES] = &shapes_pass,	      [PASS_CONSTANTS] = &constants_pass,
	[PASS_DEAD_NODES] = &dead_nodes_pass, [PASS_CSE] = &cse_pass,
	[PASS_QUANTISED] = &quantised_pass,   [PASS_SCALES] = &scales_pass,
	[PASS_LAYER_NORM] = &layer_norm_pass, [PASS_ACTIVATIONS] = &activations_pass,
	[PASS_ATTENTION] = &attention_pass,   [PASS_EPILOGUES] = &epilogues_pass,
	[PASS_BFLOAT16] = &bfloat16_pass,     [PASS_ELEMENTWISE] = &elementwise_pass,
	[PASS_LAYOUT] = &layout_pass,	      [PASS_CONCAT] = &concat_pass,
	[PASS_MEMORY] = &memory_pass,
};

static bool is_enabled(enum pass_id id, const struct pass_options *options)
{
	return !(options->disabled >> id & 1);
}

static int fold_again(struct graph *graph, const struct pass_options *options, struct error *err)
{
	struct pass_run run = { graph, options, true, { 0 } };

	graph->multiplies_bytes = false;
	if (is_enabled(PASS_DEAD_NODES, options) && dead_nodes_pass.run(&run, err) < 0)
		return failure(err);
	return is_enabled(PASS_CONSTANTS, options) ? constants_pass.run(&run, err) : 0;
}

int pass_apply(struct graph *graph, enum pass_id id, const struct pass_options *options,
	       struct pass_result *out, struct error *err)
{
	struct pass_run run = { graph, options, is_enabled(id, options), { 0 } };

	*out = (struct pass_result){ run.is_enabled, graph_node_count(graph), 0, { 0 } };
	graph->multiplies_bytes =
		id <= PASS_QUANTISED && options->is_host && is_enabled(PASS_QUANTISED, options);
	graph_count_uses(graph);
	if ((run.is_enabled || passes[id]->is_needed) && passes[id]->run(&run, err) < 0)
		return failure(err);
	if (run.is_enabled && passes[id]->adds_constants && fold_again(graph, options, err) < 0)
		return failure(err);
	out->nodes_after = graph_node_count(graph);
	memcpy(out->figures, run.figures, sizeof(out->figures));
	if (graph_verify(graph, err) < 0 ||
	    (id >= PASS_LAYOUT && graph_verify_memory(graph, id == PASS_MEMORY, err) < 0))
		return fail_at(err, "a bug in the pass '%s'", passes[id]->name);
	return 0;
}
