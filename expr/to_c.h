/*
 * Translates expressions to C, for code that must evaluate them when only some whole numbers are
 * still unknown. All else is worked out here. Only for programs.
 */
#pragma once

#include "expr/expr.h"

/* Defines the functions that the code calls. They set a variable "int failed" of the caller's. */
extern const char expr_c_functions[];

struct c_scope {
	const struct value *slots;
	const char *const *unknown; /* by slot: its value as C code of type long long, or NULL */
};

/* Each adds one C expression. ERR_INPUT if it needs more than arithmetic and lists of known size.
 */
int text_add_c_number(struct text *text, const struct expr *expr, struct c_scope scope,
		      struct error *err);
/* These two add "1" or "0" if the result is known. */
int text_add_c_truth(struct text *text, const struct expr *expr, struct c_scope scope,
		     struct error *err);
int text_add_c_membership(struct text *text, struct value item, const struct expr *list,
			  struct c_scope scope, struct error *err);
