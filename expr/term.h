/* Values that may be known only as C code, and Python's operators on them. Private to expr/. */
#pragma once

#include "expr/function.h"

/* A known value, unless it has code or items. */
struct term {
	struct value value;
	const char *code; /* of a number */
	bool is_real;	  /* so the code is a double, and not a long long */
	const struct guarded_term *items;
	size_t count;
};

/* An item that its list has only if @guard is true. */
struct guarded_term {
	struct term guard, term;
};

#define fail_no_c(eval) fail_input((eval)->err, "it cannot be worked out at run time")

static inline struct term known(struct value value)
{
	return (struct term){ .value = value };
}

static inline bool term_is_known(struct term term)
{
	return !term.code && !term.items;
}

static inline bool term_is_false(struct term term)
{
	return term_is_known(term) && !value_truth(term.value);
}

/* These take and give results of term_truth(), term_compare() and each other. */
struct term term_and(struct evaluation *eval, struct term a, struct term b);
struct term term_or(struct evaluation *eval, struct term a, struct term b);
struct term term_not(struct evaluation *eval, struct term a);

struct term term_truth(struct evaluation *eval, struct term term);
/* Of a number. */
int term_code(struct evaluation *eval, struct term term, const char **out);
/* Gives a list its items, if it is a known one. */
int term_list(struct evaluation *eval, struct term list, struct term *out);
/* The items stay in the evaluation's arena. */
struct term term_of_items(struct evaluation *eval, const struct guarded_term *items, size_t count);

int term_choose(struct evaluation *eval, struct term condition, struct term yes, struct term no,
		struct term *out);
int term_arithmetic(struct evaluation *eval, enum expr_op op, struct term a, struct term b,
		    struct term *out);
int term_compare(struct evaluation *eval, enum expr_op op, struct term a, struct term b,
		 struct term *out);
/* @args is a list without guards. */
int term_call(struct evaluation *eval, const struct expr_function *function, struct term args,
	      struct term *out);
