/* Puts a source's own headers into it, so that one text can travel, be hashed and be compiled. */
#pragma once

#include "base/json.h"
#include "task/language.h"

/* How the headers that `get` makes begin. */
#define MADE_HEADER_START "/* A config for "

struct flattening {
	const char *task_path;
	const struct language *language;
	/* Where "..." and <...> are sought, relative to the task file. Each may be NULL. */
	const json_t *quote_dirs, *bracket_dirs;
	bool skips_repeats;	 /* of a header with a guard */
	json_t *computing_files; /* gets the path of each that includes through a macro; may be NULL
				  */
};

/*
 * Reads a file, and replaces each #include that names one of the task's own headers. Others are
 * left to the compiler. #line markers keep the compiler's messages true, and call the file @name.
 */
int include_flatten_file(const struct flattening *how, const char *path, const char *name,
			 struct text *out, struct error *err);
/* The same for the "..." headers of C. @name is relative to the task file. */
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
