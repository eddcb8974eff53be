/* The syntax tree, private to the expr_*.c files. */
#pragma once

#include "expr/expr.h"

#define EXPR_MAX_DEPTH 200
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

struct evaluation {
	const struct value *slots;
	struct arena *arena;
	size_t work_left;
	unsigned depth;
	struct error *err;
};

struct expr_function {
	const char *name;
	size_t min_args, max_args;
	int (*call)(struct evaluation *eval, const struct value *args, size_t count,
		    struct value *out);
};

/* expr_parse.c: the tree of @text, with names still unresolved. */
int expr_parse_tree(struct arena *arena, const char *text, struct expr_node **out,
		    struct error *err);

/* expr_function.c */
const struct expr_function *expr_function_find(const char *name);

/* expr_operator.c */
int expr_spend(struct evaluation *eval, size_t work);
/* Pays for reading all that is in @value. */
int expr_spend_on(struct evaluation *eval, struct value value);
int expr_new_list(struct evaluation *eval, size_t count, struct value **items);
int expr_arithmetic(struct evaluation *eval, enum expr_op op, struct value a, struct value b,
		    struct value *out);
int expr_compare(struct evaluation *eval, enum expr_op op, struct value a, struct value b,
		 bool *out);
