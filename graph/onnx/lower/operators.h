/* The ONNX operators that we know. */
#pragma once

#include "graph/onnx/lower/lowering.h"

/* NULL for one that we lack. */
const struct onnx_operator *operator_find(const char *name);
bool operator_takes_attribute(const struct onnx_operator *known, const char *name);
/* Whether the node's inputs have their shapes, as far as it needs them. */
bool operator_is_ready(const struct node *node);

/*
 * Gives @node its operation, its parameters and its outputs' shapes, or puts other nodes in its
 * place. It is ERR_NOT_FOUND if the node is valid, but this use of the operator is not supported.
 * After a failure, the graph is as it was.
 */
int operator_lower(struct graph *graph, struct node *node, const struct onnx_operator *known,
		   struct error *err);
