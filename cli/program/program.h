/* One run of the command that a user tunes. It runs as the user, with no shell in between. */
#pragma once

#include "protocol/trial.h"

#define PARAM_VARIABLE_PREFIX "AUTOTUNE_PARAM_"

struct program {
	char *const *words; /* with their {NAME}s */
	size_t word_count;
	bool prints_figure;
	double *unit; /* the scale of the first figure that had a unit, or 0: later ones are put in
			 it */
	double timeout;
	/* Called now and then during a run. An error ends the run, and is returned. */
	int (*watch)(void *context, struct error *err);
	void *context;
};

/* ERR_INPUT if no config could start it. @names is an object with a key for each {NAME}. */
int program_check(const struct program *program, json_t *names, struct error *err);
bool program_mentions(const struct program *program, const char *name);
/* Adds to @words what @word becomes for each choice among @lists, up to @most in all. */
int word_expand(const char *word, json_t *lists, size_t most, json_t *words, struct error *err);

/*
 * Runs it with the object @values in its words and its environment. Its failure is an outcome, and
 * an error is ERR_INPUT if it cannot be started at all. Its process group is gone on return.
 */
int program_run(const struct program *program, json_t *values, struct outcome *out,
		struct error *err);
