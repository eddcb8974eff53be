/* From a model as it was loaded to one that can run. Each pass is a file. */
#pragma once

#include "graph/passes/pass.h"

enum pass_id {
	PASS_SHAPES,
	PASS_CONSTANTS,
	PASS_DEAD_NODES,
	PASS_CSE,
	PASS_QUANTISED,
	PASS_SCALES,
	PASS_LAYER_NORM,
	PASS_ACTIVATIONS,
	PASS_ATTENTION,
	PASS_EPILOGUES,
	PASS_BFLOAT16,
	PASS_ELEMENTWISE,
	PASS_LAYOUT,
	PASS_CONCAT,
	PASS_MEMORY,
	PASS_COUNT,
};

extern const struct pass *const passes[PASS_COUNT];

struct pass_result {
	bool is_enabled;
	size_t nodes_before, nodes_after;
	int64_t figures[3];
};

/* Runs one pass, and then the verifier. Inputs must have their shapes. */
int pass_apply(struct graph *graph, enum pass_id id, const struct pass_options *options,
	       struct pass_result *out, struct error *err);
