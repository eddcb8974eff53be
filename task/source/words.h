/* Goes through the names and numbers in a source, without a preprocessor. */
#pragma once

#include "base/json.h"
#include "task/language.h"

/* Set the first two fields, and zero the rest. */
struct word_scanner {
	const char *at;
	const struct language *language;
	char quote;

	const char *word; /* the present one, which ends where @at is */
	size_t length;
};

/* Passes over C's comments and #line markers, but not over strings. False at the end. */
bool word_next(struct word_scanner *scanner);
/* Makes each word of @text a key of the object @set. */
int words_collect(json_t *set, const char *text, const struct language *language,
		  struct error *err);
