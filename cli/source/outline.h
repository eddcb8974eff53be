/* What a preprocessed C or C++ source declares and defines, outside of its functions. */
#pragma once

#include "base/hash_table.h"
#include "cli/source/declarations.h"

/* What is known of a name, in any scope. */
enum name_flag {
	NAME_USED = 1 << 0, /* outside of the system's headers */
	NAME_IN_SYSTEM = 1 << 1,
	NAME_SYSTEM_NAMESPACE = 1 << 2,
	NAME_SYSTEM_MACRO = 1 << 3,
	NAME_RESERVED = 1 << 4, /* a macro, or a word of a pragma or an attribute */
	NAME_MEMBER = 1 << 5,
	NAME_DECLARED = 1 << 6, /* and not as a member */
	NAME_IN_HEADER = 1 << 7,
	NAME_STATIC = 1 << 8,
	NAME_EXTERNAL = 1 << 9,
	NAME_DEFINED = 1 << 10,
};

struct macro {
	struct token name;
	struct token line; /* its whole #define */
	enum origin origin;
};

/* Start from a zeroed one. It has nothing of the system's headers but the flags of their names. */
struct outline {
	struct text text; /* the preprocessor's output, which all tokens point into */
	struct own_token *tokens;
	size_t token_count, token_capacity;
	struct declarations declarations;
	struct macro *macros;
	size_t macro_count, macro_capacity;
	struct hash_table names;
};

/* Reads its text, from `cc -E -dD`. Lines that are marked as of @source_name are ORIGIN_SOURCE. */
void outline_read(struct outline *outline, const char *source_name, bool is_cxx);
void outline_free(struct outline *outline);

/* Bits of enum name_flag. */
unsigned outline_flags(const struct outline *outline, struct token name);
