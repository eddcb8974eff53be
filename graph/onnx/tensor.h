/* ONNX's tensors and their types. */
#pragma once

#include "graph/ir/graph.h"
#include "graph/onnx/wire.h"

/* NULL if we do not compute with ONNX's type @code. */
const struct dtype *onnx_element(int64_t code);
const char *onnx_type_name(int64_t code);

/* Maps a file until the graph is freed, or reads it if it is a pipe. */
int graph_map_file(struct graph *graph, const char *path, struct span *out, struct error *err);
/* Its type must be one of ours. External data is looked for beside @model_path. */
int onnx_read_array(struct graph *graph, const char *model_path, const Onnx__TensorProto *proto,
		    struct array *out, struct error *err);
/* A .pb file, of any type that has whole bytes. The data lies in @arena or in @bytes. */
int onnx_parse_tensor(const uint8_t *bytes, size_t count, struct arena *arena, struct array *out,
		      struct error *err);
