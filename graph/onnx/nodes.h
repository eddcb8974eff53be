/* Loads nodes into one flat list, with functions inlined and the nodes of subgraphs among them. */
#pragma once

#include "graph/onnx/loader.h"

struct named_function {
	struct digest name;
	const Onnx__FunctionProto *proto;
};

void loader_add_function(struct loader *loader, const Onnx__FunctionProto *proto);
int load_nodes(struct scope *scope, Onnx__NodeProto *const *nodes, size_t count, struct error *err);
