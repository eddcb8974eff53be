/* A form in which `autotune get` prints an answer. None has a timestamp. formats.c lists them. */
#pragma once

#include "protocol/answer.h"
#include "task/source/macros.h"

/* How the formats for a C compiler begin, before the task's name. */
#define HEADER_START "/* A config for "

/* What a format prints from. */
struct printable {
	const struct answer *answer;
	const char *tvm_text;	   /* an AutoTVM answer as it came, or NULL */
	const struct shape *shape; /* NULL for AutoTVM, and for a format without macros */
	const json_t *options;	   /* from task_options_list(), if there is a shape */
};

struct output_format {
	const char *name;
	macro_writer *write_macro; /* NULL if it has no macros, and so needs no task */
	bool needs_source;
	/* Refuses what the format cannot express. Called only if there is a shape; may be NULL. */
	int (*check)(const struct printable *printable, struct error *err);
	void (*print)(struct text *text, const struct printable *printable);
};

/* Adds the macros for the source: the config's, and the shape's if it uses any. */
void text_add_macros(struct text *text, const struct printable *printable, macro_writer *write);
/* Adds the task's compiler options as words for a shell. */
void text_add_options(struct text *text, const struct printable *printable);

static inline bool printable_is_for_host(const struct printable *printable)
{
	return printable->shape && printable->shape->task->kind->is_host;
}
