/* A graph's results with no compiler, so that the passes can be tried on thousands of them. */
#pragma once

#include "graph/passes/passes.h"

/* Gives each input its declared shape, with 2 for an open size, and seeded values. */
int graph_seed_inputs(struct graph *graph, struct error *err);
/* Applies the passes from @first up to @end. @results has room for all, or is NULL. */
int graph_apply_passes(struct graph *graph, enum pass_id first, enum pass_id end,
		       const struct pass_options *options, struct pass_result *results,
		       struct error *err);
/*
 * Runs a planned graph by its nodes' plain definitions, in an arena that starts as NaN, with every
 * tensor where the plan has it. *@out gets an array for each output, in the graph's arena.
 */
int graph_simulate(struct graph *graph, struct array **out, struct error *err);
