/* The functions that expressions may call. */
#pragma once

#include "expr/operator.h"

struct expr_function {
	const char *name;
	size_t min_args, max_args;
	/* @args is a list. */
	int (*call)(struct evaluation *eval, struct value args, struct value *out);
};

/* NULL if there is none of that name. */
const struct expr_function *expr_function_find(const char *name);
