/* Scores, mask, softmax and values as one operation, which runs as the task softmax_attention. */
#pragma once

#include "graph/ops/op.h"

/*
 * Each is by sequence, head, position and feature. The keys and the values have a head for each
 * group of the queries'. The mask, which may be NULL, broadcasts to the scores along all but its
 * last axis. The result has its positions before its heads, as the next layer wants them.
 */
enum {
	ATTENTION_QUERIES,
	ATTENTION_KEYS,
	ATTENTION_VALUES,
	ATTENTION_MASK,
	ATTENTION_INPUTS,
};

/* A mask this low replaces the score. */
#define HIDING_MASK (-1e30F)

struct attention_params {
	float scale;
	bool is_causal;	 /* the last query sees all keys, and each earlier one sees one fewer */
	bool is_guarded; /* a query whose weights would be NaN gets zeros */
};

extern const struct op attention_op;
