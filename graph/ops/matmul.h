/* Matrix products. Those of float32 run as the task gemm, and the rest by their definition. */
#pragma once

#include "graph/ops/product.h"

struct matmul_params {
	bool transposes_a, transposes_b;
	struct activation activation;
};

/* Matrices of A have the result's batch axes. So do those of B, unless there is only one. */
extern const struct op matmul_op;
