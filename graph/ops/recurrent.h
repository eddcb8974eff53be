/* One direction of an RNN, a GRU or an LSTM, as a loop over the steps of each sequence. */
#pragma once

#include "graph/ops/functions.h"
#include "graph/ops/op.h"

/* All but the weights and the extra numbers have the sequences as their first axis. */
enum {
	RECURRENT_GIVEN,   /* for each step and gate, all that does not depend on the state */
	RECURRENT_WEIGHTS, /* a row for each unit of the state */
	RECURRENT_HIDDEN,
	RECURRENT_CELL,
	RECURRENT_EXTRA,   /* an LSTM's peepholes, if any, or the bias within a GRU's reset */
	RECURRENT_LENGTHS, /* may be NULL */
	RECURRENT_INPUTS,
};

/* The result has rows of units for each sequence. It is also the memory that the loop works in. */
enum {
	HIDDEN_ROW,
	CELL_ROW,
	GATE_ROW,		 /* and three more, which all end as zeros */
	STEP_ROW = GATE_ROW + 4, /* and one more for each later step */
};

enum recurrent_kind {
	KIND_RNN,
	KIND_GRU,
	KIND_LSTM,
};

struct recurrent_params {
	enum recurrent_kind kind;
	bool is_reversed, couples_gates, resets_product;
	float bound; /* of what a gate takes */
	struct gate_function {
		const struct function *function;
		float alpha, beta;
	} activations[KIND_LSTM + 1]; /* one more than the number of the kind */
};

extern const struct op recurrent_op;
