/* What must hold of a graph after a pass. A failure is a fault in that pass, so ERR_FAILED. */
#pragma once

#include "graph/ops/op.h"

int graph_verify(const struct graph *graph, struct error *err);
/*
 * Follows the nodes through the arena, and proves that each reads only what has been written and
 * is still there. Without @has_addresses, each root counts as a buffer of its own.
 */
int graph_verify_memory(const struct graph *graph, bool has_addresses, struct error *err);
