/* Expressions in a subset of Python. They are parsed once, and then evaluated from any thread. */
#pragma once

#include "expr/value.h"

#define EXPR_MAX_BYTES ((size_t)1 << 20)
/* Nodes visited, plus list items and characters made or read: some milliseconds' worth. */
#define EXPR_MAX_WORK 2000000

/*
 * A name that expressions may use: a variable in a slot, or shorthand for another expression.
 * That is evaluated at each use, unless its slot holds its value.
 */
struct expr_name {
	const char *name;
	size_t slot;
	uint64_t mark; /* collected in expr.marks */
	const struct expr *meaning;
};

struct expr_scope {
	const struct expr_name *names;
	size_t count;
};

struct expr {
	const char *text;
	uint64_t marks; /* of every name that it uses */
	const struct expr_node *root;
};

/* The result lives in @arena. An undeclared name is an error here, not at evaluation. */
int expr_parse(struct arena *arena, const char *text, const struct expr_scope *scope,
	       const struct expr **out, struct error *err);
/* A string is parsed; a number, a boolean or a list of scalars stands for itself. */
int expr_from_json(struct arena *arena, const json_t *json, const struct expr_scope *scope,
		   const struct expr **out, struct error *err);

/*
 * Lists in the result live in @arena, and strings as long as @expr and @slots. The work is
 * bounded. Returns 0, ERR_ZERO_DIVISION or ERR_INPUT.
 */
int expr_eval(const struct expr *expr, const struct value *slots, struct arena *arena,
	      struct value *out, struct error *err);
int expr_truth(const struct expr *expr, const struct value *slots, bool *out, struct error *err);
/* The same two, for expressions that share one allowance. *@work starts at EXPR_MAX_WORK. */
int expr_eval_within(const struct expr *expr, const struct value *slots, size_t *work,
		     struct arena *arena, struct value *out, struct error *err);
int expr_truth_within(const struct expr *expr, const struct value *slots, size_t *work, bool *out,
		      struct error *err);
int expr_number(const struct expr *expr, const struct value *slots, struct value *out,
		struct error *err);
/* A whole number of at least 1. */
int expr_count(const struct expr *expr, const struct value *slots, size_t *out, struct error *err);
