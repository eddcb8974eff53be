/* ONNX files. */
#pragma once

#include "graph/ir/graph.h"

struct model_summary {
	size_t nodes; /* as the file has them, Constant included */
	size_t weight_bytes;
};

/*
 * Fills a zeroed graph, which then keeps the files mapped. A damaged model is ERR_INPUT. Whether
 * we can run it is decided later: see support.h.
 */
int onnx_load(const char *path, struct graph *graph, struct model_summary *summary,
	      struct error *err);
/* The same for bytes that outlive the graph. @path only says where external weights are. */
int onnx_parse(const char *path, const uint8_t *bytes, size_t count, struct graph *graph,
	       struct model_summary *summary, struct error *err);
