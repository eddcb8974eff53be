/*
 * Lowers a whole model, and decides whether we can run it. A node that cannot be lowered stays as
 * it is, and so do all that depend on it. That matters only if an output still needs it at the end.
 */
#pragma once

#include "graph/onnx/lacks.h"

/* One step of graph_lower(), which may leave the node as it is. It fails only for want of memory.
 */
int node_lower(struct graph *graph, struct node *node, struct error *err);
/*
 * ERR_INPUT for a wrong node, or with a list of all that is missing. With @allows_gaps, it instead
 * keeps just the nodes that we can run, and goes by the shapes that the model declares.
 */
int graph_lower(struct graph *graph, bool allows_gaps, struct error *err);
/* For a graph whose inputs have no shapes: fails in the same way if no shapes could save it. */
int graph_check_support(struct graph *graph, struct error *err);
