/* The ONNX operators that we know. */
#pragma once

#include "graph/onnx/lower/lowering.h"

/* NULL for one that we lack. */
const struct onnx_operator *operator_find(const char *name);
bool operator_takes_attribute(const struct onnx_operator *known, const char *name);

/*
 * Gives @node its operation, its parameters and its outputs' shapes. It may get other nodes before
 * it, and is removed if its result is known at once. All nodes before it must have been lowered.
 */
int operator_lower(struct graph *graph, struct node *node, struct error *err);
