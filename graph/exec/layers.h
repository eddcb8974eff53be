/* The distinct workloads of the nodes that run as tasks. Each is tuned once. */
#pragma once

#include "graph/exec/runtime.h"
#include "graph/ops/op.h"
#include "protocol/answer.h"

struct layer {
	json_t *shape;
	char *words; /* the task and its shape, as commands take them */
	struct workload *workload;
	size_t node_count;
	bool forbids_workspace; /* since one of its nodes must sum as written */

	bool has_config, is_exact, is_locked;
	struct config config;
	enum match match;
};

/* Start from a zeroed one. */
struct layers {
	struct task **tasks;
	size_t task_count, task_capacity;
	struct layer *items;
	size_t count, capacity;
	size_t *numbers; /* by the id of a node's result */
};

int layers_find(struct layers *layers, const struct graph *graph, const struct runtime *runtime,
		struct error *err);
void layers_free(struct layers *layers);

/* NULL for a node that does not run as a task. */
static inline struct layer *layer_of(const struct layers *layers, const struct node *node)
{
	return node_task(node) ? &layers->items[layers->numbers[node->outputs[0]->id]] : NULL;
}
