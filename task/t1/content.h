/* What a T1 buffer holds before the kernel runs, and what it must hold afterwards. */
#pragma once

#include "task/dtype.h"
#include "task/t1/translator.h"

struct t1_arg {
	json_t *given; /* in Arguments */
	json_t *ours;  /* in the bundle */
	const struct dtype *type;
	int64_t lanes;	/* our elements in one of T1's: 4 for float4 */
	bool is_opaque; /* a custom type, which we take as bytes */
};

/* These add to the argument's own fields. */
int t1_put_content(struct t1 *t1, const struct t1_arg *arg, bool *is_filled);
int t1_put_expectation(struct t1 *t1, const struct t1_arg *arg, json_t *reference);
