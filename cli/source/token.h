/* The tokens of C and C++, before or after preprocessing. */
#pragma once

#include "base/digest.h"

enum token_kind {
	TOKEN_END,
	TOKEN_NEWLINE,
	TOKEN_NAME,
	TOKEN_NUMBER,
	TOKEN_QUOTED,
	TOKEN_SYMBOL, /* one character, or :: or -> */
};

struct token {
	enum token_kind kind;
	const char *start;
	size_t length;
};

/* Reads past blanks, comments and one token. */
struct token token_next(const char **at);
/* @words has a space before and after each. */
bool token_is_among(struct token token, const char *words);

static inline bool token_is(struct token token, const char *word)
{
	return token.length == strlen(word) && memcmp(token.start, word, token.length) == 0;
}

static inline bool token_ends_line(struct token token)
{
	return token.kind == TOKEN_NEWLINE || token.kind == TOKEN_END;
}

static inline struct token token_of_name(const char *name)
{
	return (struct token){ TOKEN_NAME, name, strlen(name) };
}

/* Stands for the token's text in a hash table. */
static inline uint64_t token_key(struct token token)
{
	return quick_hash(QUICK_HASH_START, token.start, token.length);
}
