/* Puts a source's own headers into it, so that one text can travel, be hashed and be compiled. */
#pragma once

#include "base/json.h"

/*
 * Reads @name, relative to the task file, and replaces each #include "..." that names a file beside
 * the includer or in one of @include_dirs. Others are left to the compiler. #line markers keep
 * the compiler's messages true.
 */
int include_flatten(const char *task_path, const char *name, json_t *include_dirs, struct text *out,
		    struct error *err);

/* Adds @code without its #line markers. NULL adds nothing. */
void source_add_unmarked(struct text *text, const char *code);

struct include {
	char name[PATH_MAX]; /* empty if a macro gives it */
	bool is_quoted;
};

/* Moves *@text past its next #include, whether or not a condition holds there. False at the end. */
bool include_next(const char **text, struct include *out);
