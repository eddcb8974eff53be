/* Python's operators. Where Python would grow an integer past 64 bits, we report it. */
#pragma once

#include "expr/node.h"

struct evaluation {
	const struct value *slots;
	struct arena *arena;
	size_t work_left;
	unsigned depth;
	struct error *err;
};

/* Takes @work from what the evaluation has left. */
int expr_spend(struct evaluation *eval, size_t work);
/* Takes the work of reading all that is in @value. */
int expr_spend_on(struct evaluation *eval, struct value value);
int expr_new_list(struct evaluation *eval, size_t count, struct value **items);
int expr_arithmetic(struct evaluation *eval, enum expr_op op, struct value a, struct value b,
		    struct value *out);
int expr_compare(struct evaluation *eval, enum expr_op op, struct value a, struct value b,
		 bool *out);
