/* A graph in Graphviz's language. */
#pragma once

#include "graph/graph.h"

int graph_write_dot(const struct graph *graph, const char *path, struct error *err);
