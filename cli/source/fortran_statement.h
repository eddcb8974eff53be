/* Reads free-form Fortran a statement at a time, and knows which program unit each is in. */
#pragma once

#include "cli/source/token.h"

#define FORTRAN_MAX_NAME 63

/* Start from a zeroed one, with "rest" at the code. */
struct fortran_statement {
	const char *rest;
	struct token *tokens; /* without a label. OpenMP directives are statements too */
	size_t count, capacity;
	const char *start; /* with the label, or the "!$" that hides it from other compilers */
	bool is_directive;

	/* A statement that opens a unit or an interface is outside it, as is one that ends it. */
	unsigned depth, interface_depth;
	bool is_in_module;	/* at any depth */
	struct token procedure; /* the name of the one that it opens, or of length 0 */
	bool opens_unit, opens_interface, ends_unit;
};

/* False at the end. */
bool fortran_statement_next(struct fortran_statement *statement);
void fortran_statement_free(struct fortran_statement *statement);

/* One of length 0 beyond the last. */
struct token fortran_token(const struct fortran_statement *statement, size_t index);
/* As token_is_among(), in either case. @words are in lower case. */
bool fortran_is(const struct fortran_statement *statement, size_t index, const char *words);
/* The position of the first of @words outside of parentheses, or the count of tokens. */
size_t fortran_find(const struct fortran_statement *statement, const char *words);

struct fortran_name {
	char string[FORTRAN_MAX_NAME + 1];
};

struct fortran_name fortran_lower_case(struct token token);

/* What bind(C) makes of a procedure or a variable. */
struct fortran_binding {
	struct fortran_name label;
	struct token name;   /* in Fortran */
	struct token quoted; /* the label, or of length 0 if none is given */
	struct token end;    /* the token after the C */
};

/* False if the statement binds nothing. */
bool fortran_binding(const struct fortran_statement *statement, struct fortran_binding *out);
