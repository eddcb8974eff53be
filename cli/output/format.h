/* A form in which `autotune get` prints an answer. None has a timestamp. formats.c lists them. */
#pragma once

#include "cli/source/selection.h"
#include "protocol/answer.h"
#include "task/source/macros.h"

/* What a format prints from. */
struct printable {
	const struct answer *answer;
	const char *tvm_text;	   /* an AutoTVM answer as it came, or NULL */
	const struct shape *shape; /* NULL for AutoTVM, and for a format without macros */
	const json_t *options;	   /* from task_options_list(), if there is a shape */
	const char *prefix;	   /* may be NULL, as may the next two */
	const char *compiler;	   /* of the kernel's language */
	const char *target;	   /* that was asked for */
	/* For a range or several targets, all their answers. NULL for one shape on one machine. */
	const struct selection_request *selection;
	bool is_native; /* the options start with those that every kernel is timed with */
};

struct output_format {
	const char *name;
	macro_writer *write_macro; /* NULL if it has no macros, and so needs no task */
	bool needs_source, takes_prefix, takes_native;
	bool takes_ranges; /* with several configs, although it has macros */
	/* ERR_INPUT for what the format cannot express. */
	int (*print)(struct text *text, const struct printable *printable, struct error *err);
	/* For a directory: a new object from each file's name to its text. May be NULL. */
	int (*print_files)(json_t **files, const struct printable *printable, struct error *err);
};

/* Adds the macros for the source: the config's, and the shape's if it uses any. */
void text_add_macros(struct text *text, const struct printable *printable, macro_writer *write);
/* The same, and also the parameters that are only options, for formats that set variables. */
void text_add_variables(struct text *text, const struct printable *printable, macro_writer *write);
/* A new list of the options for @language, or with NULL for that of the kernel. */
json_t *printable_options(const struct printable *printable, const struct language *language);

/* Such as "CXX". */
const char *language_cmake_name(const struct language *language);
/* Whether @task has a source in @language, although its kernel's is in another. */
bool task_mixes_in(const struct task *task, const struct language *language);

static inline bool printable_is_for_host(const struct printable *printable)
{
	return printable->shape && printable->shape->task->kind->is_host;
}
