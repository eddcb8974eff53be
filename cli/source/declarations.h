/* Finds the names that statements declare. It knows no types, and goes by punctuation alone. */
#pragma once

#include "cli/source/token.h"

enum origin {
	ORIGIN_SOURCE,	/* one of the task's sources, or the macros before it */
	ORIGIN_HEADER,	/* a header that is pasted into it */
	ORIGIN_OUTSIDE, /* a header that stays where it is */
	ORIGIN_SYSTEM,
};

struct own_token {
	struct token token;
	struct token file; /* in quotes */
	enum origin origin;
};

enum declared {
	DECLARED_ALIAS,	   /* a typedef or an enumerator, which no symbol names */
	DECLARED_STATIC,   /* a function or variable of this source alone */
	DECLARED_TYPE,	   /* a tag or a namespace */
	DECLARED_INLINE,   /* C++ that the linker merges with its namesakes */
	DECLARED_EXTERNAL, /* any other function or variable */
};

/* Every statement has one with a name of length 0, and one for each name that it declares. */
struct declaration {
	struct token name;
	struct token root; /* the outermost namespace or class around it, or of length 0 */
	enum declared kind;
	enum origin origin;
	size_t first, end; /* the tokens of its statement */
	bool is_definition, is_function, is_constant, is_member, is_qualified, has_c_linkage;
};

struct declarations {
	struct declaration *items;
	size_t count, capacity;
};

#define ATTRIBUTE_KEYWORDS " __attribute__ __attribute __declspec "

/* @tokens are preprocessed, and hold no directives. */
void declarations_find(const struct own_token *tokens, size_t count, bool is_cxx,
		       struct declarations *out);
