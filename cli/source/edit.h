/* A copy of some code with changes, which are made from its start to its end. */
#pragma once

#include "base/text.h"

struct edit {
	const char *copied; /* up to here; at first, the start of the code */
	struct text text;
};

void edit_replace(struct edit *edit, const char *start, size_t length, const char *format, ...)
	PRINTF_LIKE(4, 5);
/* Copies the rest, and puts the result in place of what @out holds. */
void edit_finish(struct edit *edit, struct text *out);
