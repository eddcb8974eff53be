/* ONNX's operators: how each is checked, given its shapes, and turned into one of graph/ops. */
#pragma once

#include "graph/ir/graph.h"

struct lowering;

struct onnx_operator {
	const char *name;
	int (*lower)(struct lowering *lowering, struct error *err);
	size_t min_inputs, max_inputs, max_outputs;
	const char *attributes; /* the names of those that it may have, each after a space */
	enum function function; /* of an element-wise one */
};

/* NULL for one that we lack. */
const struct onnx_operator *operator_find(const char *name);
bool operator_takes_attribute(const struct onnx_operator *known, const char *name);

/*
 * Gives @node its op, its settings and its outputs' shapes. It may get other nodes before it, and
 * is removed if its result is known at once. All nodes before it must have been lowered.
 */
int operator_lower(struct graph *graph, struct node *node, struct error *err);
