/* A model's distinct heavy workloads. Nodes that share one are tuned once. */
#pragma once

#include "graph/exec/machine.h"
#include "graph/ops/ops.h"
#include "protocol/answer.h"

struct layer {
	json_t *shape;
	char *words; /* the task and its shape, as commands take them */
	struct workload *workload;
	size_t node_count;
	bool avoids_winograd; /* since one of its nodes must sum as written */

	bool has_config, is_exact, is_locked;
	struct config config;
	enum match match;
};

/* Start from a zeroed one. */
struct layers {
	struct task *conv2d, *gemm;
	struct layer *items;
	size_t count, capacity;
	size_t *numbers; /* by the id of a node's result */
};

int layers_find(struct layers *layers, const struct graph *graph, const struct machine *machine,
		struct error *err);
void layers_free(struct layers *layers);

/* NULL for a node that is not heavy. */
static inline struct layer *layer_of(const struct layers *layers, const struct node *node)
{
	return node_is_heavy(node) ? &layers->items[layers->numbers[node->outputs[0]->id]] : NULL;
}
