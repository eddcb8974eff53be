/*
 * What stands for a command's source: a digest of its words, of the variables that bear on it, and
 * of the files that the words name and it only reads. Which files it writes is seen as it runs, and
 * kept in a note with the job.
 */
#pragma once

#include "base/digest.h"
#include "cli/program/program.h"

struct program_version {
	struct digest words;
	struct named_file *files;
	size_t count, capacity;
	size_t runs;
	double unit; /* of the figures: see struct program */
	struct digest_hex name;
};

/*
 * @salt counts as one more word, and @lists has the values of each {NAME}. Start from a zeroed one,
 * and free it even after an error.
 */
int program_version_read(struct program_version *version, const struct program *program,
			 const char *salt, json_t *lists, struct error *err);
void program_version_free(struct program_version *version);

/* Sets the name, heeding the last of @jobs that ran the same words. */
void program_version_settle(struct program_version *version, const json_t *jobs, bool retunes);
/* Lists the files that do not count. */
void text_add_outputs(struct text *text, const struct program_version *version);
/* After each run. */
void program_version_look_again(struct program_version *version);
/* For the job. It has only digests, since anyone may read it. */
json_t *program_version_note(const struct program_version *version);
