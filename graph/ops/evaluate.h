/* Working tensors out on the host, by their operations' definitions. */
#pragma once

#include "graph/ops/op.h"

/* Gives @results an array in @arena for each output that the node has. */
int node_evaluate(const struct node *node, const struct array *inputs, struct arena *arena,
		  struct array results[MAX_OUTPUTS], struct error *err);
/* Gives a tensor its data. ERR_INPUT if that depends on an input that was not given. */
int tensor_evaluate(struct graph *graph, struct tensor *tensor, struct error *err);
/* Removes a node whose outputs have their data, and makes constants of those. */
void node_fold(struct graph *graph, struct node *node);
