/* The syntax tree, private to expr/. */
#pragma once

#include "expr/limits.h"
#include "expr/value.h"

#define fail_nesting(err) \
	fail_input(err, "nested too deeply: the limit is %d levels", EXPR_MAX_DEPTH)

enum expr_op {
	OP_CONSTANT,
	OP_NAME, /* until resolved to one of the next three */
	OP_SLOT,
	OP_LOCAL,
	OP_SHORTHAND,
	OP_LIST,	  /* a: first item */
	OP_COMPREHENSION, /* a: result, b: first clause */
	OP_FOR,		  /* clause; a: list */
	OP_IF,		  /* clause; a: condition */
	OP_CALL,	  /* a: first argument */
	OP_INDEX,
	OP_CHOICE, /* a if b else c */
	OP_AND,
	OP_OR,
	OP_NOT,
	OP_CHAIN, /* a: first operand, b: first comparison, whose a is its right side */
	OP_EQUAL,
	OP_UNEQUAL,
	OP_LESS,
	OP_LESS_EQUAL,
	OP_GREATER,
	OP_GREATER_EQUAL,
	OP_IN,
	OP_NOT_IN,
	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_DIVIDE,
	OP_FLOOR_DIVIDE,
	OP_MODULO,
	OP_POWER,
	OP_BIT_AND,
	OP_BIT_OR,
	OP_BIT_XOR,
	OP_SHIFT_LEFT,
	OP_SHIFT_RIGHT,
};

struct expr_node {
	enum expr_op op;
	struct expr_node *a, *b, *c;
	struct expr_node *next; /* sibling item, argument, clause or comparison */
	size_t slot;		/* for OP_LOCAL, counted from the innermost variable */
	union {
		struct value constant;
		const char *name;
		const struct expr_node *shorthand;
		const struct expr_function *function;
	};
};
