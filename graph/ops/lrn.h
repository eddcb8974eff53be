/* Local response normalisation: each element is scaled by the energy of nearby channels. */
#pragma once

#include "graph/ops/op.h"

struct lrn_params {
	int64_t neighbours;
	float alpha, beta, bias;
};

extern const struct op lrn_op;
