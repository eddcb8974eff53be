/* One of a variant's sources, with all that goes around it but for new names. */
#pragma once

#include "cli/source/variant.h"

struct part {
	const struct task_source *source;
	const struct language *language; /* for a device, the one that its own is nearest to */
	struct text head;		 /* comments, pragmas and macros, with no blank line */
	struct text code; /* C and C++ have #line markers. Fortran is preprocessed, in free form */
};

/* Start from a zeroed one. */
struct parts {
	struct part *items; /* in an order in which they compile */
	size_t count;
};

int parts_make(const struct variant *variant, struct parts *out, struct error *err);
void parts_free(struct parts *parts);

/* A new object, from the name of each of the task's sources to that of its file in a directory. */
json_t *part_file_names(const struct task *task, const char *prefix);

/* A comment that names the task, and one with the @options if there are any. */
void text_add_title(struct text *text, const char *task_name, const json_t *options);
