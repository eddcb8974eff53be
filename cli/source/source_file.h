/* Prints variants as code that builds without autotune: into one file, or a file for each source.
 */
#pragma once

#include "cli/source/variant.h"

/*
 * A file of one or more variants of a task, each with a prefix of its own. Start from a zeroed one.
 * With @has_several, a variant's macros and pragmas end with it, and a caller may add code of its
 * own to the text in between or after.
 */
struct source_file {
	struct text text;
	bool has_several;

	const struct language *language;
	size_t unit_count;
	json_t *taken;	   /* the names that it declares */
	json_t *originals; /* from each new name to the old one */
	json_t *expected;  /* from the hash of each statement that it must have, to its source */
};

void source_file_free(struct source_file *file);
#define autosourcefile CLEANUP(source_file_free) struct source_file

/* ERR_INPUT if the task's sources cannot be one file. */
int source_file_add(struct source_file *file, const struct variant *variant, struct error *err);
/*
 * Call it last, with any of the variants. ERR_INPUT unless a preprocessor makes the same statements
 * of the file as of each source alone, but for their new names.
 */
int source_file_check(const struct source_file *file, const struct variant *variant,
		      struct error *err);

/* Gives a new object, from the names of part_file_names() to the texts, which need not be UTF-8. */
int variant_to_files(const struct variant *variant, json_t **out, struct error *err);
