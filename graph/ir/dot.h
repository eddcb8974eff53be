/* A graph in Graphviz's language. */
#pragma once

#include "graph/ir/graph.h"

int graph_write_dot(const struct graph *graph, const char *path, struct error *err);
