/* Expressions in a subset of Python. They are parsed once, and then evaluated from any thread. */
#pragma once

#include "expr/value.h"

/*
 * A name that expressions may use: a variable in a slot, or shorthand for another expression.
 * That is evaluated at each use, unless its slot holds its value.
 */
struct expr_name {
	const char *name;
	size_t slot;
	const struct expr *meaning;
};

struct expr_scope {
	const struct expr_name *names;
	size_t count;
};

struct expr {
	const char *text;
	const size_t *reads; /* the slots of its variables, ascending; through shorthands too */
	size_t read_count;
	const struct expr_node *root;
};

/* True if it reads a slot from @first up to, but not including, @end. NULL reads none. */
bool expr_reads(const struct expr *expr, size_t first, size_t end);

/* The result lives in @arena. An undeclared name is an error here, not at evaluation. */
int expr_parse(struct arena *arena, const char *text, const struct expr_scope *scope,
	       const struct expr **out, struct error *err);
/* A string is parsed; a number, a boolean or a list of scalars stands for itself. */
int expr_from_json(struct arena *arena, const json_t *json, const struct expr_scope *scope,
		   const struct expr **out, struct error *err);
