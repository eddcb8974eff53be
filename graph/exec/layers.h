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
	bool has_lost; /* the store's config was slower within a model, so this is the default */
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

/* The steps of layers_find(), for workloads that are not simply those of one graph. */
int layers_load_task(struct layers *layers, const char *name, const struct runtime *runtime,
		     const struct task **out, struct error *err);
void shape_set_threads(json_t *shape, size_t threads);
/* Counts @node in the layer of that workload, which may be new, and gives the layer's @number. */
int layers_add(struct layers *layers, const struct node *node, const struct task *task,
	       json_t *shape, const struct target *target, size_t *number, struct error *err);

/* NULL for a node that does not run as a task. */
static inline struct layer *layer_of(const struct layers *layers, const struct node *node)
{
	return node_task(node) ? &layers->items[layers->numbers[node->outputs[0]->id]] : NULL;
}
