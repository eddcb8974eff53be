/* Whether we can run a model, decided before any work is done. */
#pragma once

#include "graph/onnx/wire.h"

static inline bool is_standard_domain(const char *domain)
{
	return !domain || !*domain || streq(domain, "ai.onnx");
}

/* ERR_INPUT, with a line for each thing that we lack, unless there is none. */
int onnx_check_support(const Onnx__GraphProto *graph, int64_t opset, struct error *err);
