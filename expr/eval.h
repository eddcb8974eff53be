/* Evaluates an expression by walking its syntax tree. */
#pragma once

#include "expr/expr.h"
#include "expr/limits.h"

/*
 * Lists in the result live in @arena, and strings as long as @expr and @slots. The work is
 * bounded. Returns 0, ERR_ZERO_DIVISION or ERR_INPUT.
 */
int expr_eval(const struct expr *expr, const struct value *slots, struct arena *arena,
	      struct value *out, struct error *err);
int expr_truth(const struct expr *expr, const struct value *slots, bool *out, struct error *err);
/* The same two, for expressions that share one limit on work. *@work starts at EXPR_MAX_WORK. */
int expr_eval_within(const struct expr *expr, const struct value *slots, size_t *work,
		     struct arena *arena, struct value *out, struct error *err);
int expr_truth_within(const struct expr *expr, const struct value *slots, size_t *work, bool *out,
		      struct error *err);
int expr_number(const struct expr *expr, const struct value *slots, struct value *out,
		struct error *err);
/* A whole number of at least 1. */
int expr_count(const struct expr *expr, const struct value *slots, size_t *out, struct error *err);
