/* One run of a command: its parsed command line, its connection to an engine, and its output. */
#pragma once

#include "cli/options.h"
#include "lib/connection.h"
#include "task/workload/filter.h"

struct option_use {
	const struct option_spec *option;
	const char *value; /* "" for a flag */
};

struct invocation {
	const char *name, *synopsis; /* the command's */
	struct option_use *uses;     /* in the order given */
	size_t use_count;
	char **words; /* the arguments that are not options */
	size_t word_count;
	size_t dashes_at; /* how many words came before "--"; all, if there was none */
	struct connection connection;
	struct text output; /* printed at the end, even after a failure */
};

void invocation_free(struct invocation *invocation);

/* The last value given, "" for a flag, or NULL if the option was not given. */
const char *option_value(const struct invocation *invocation, const struct option_spec *option);
/* Each value in turn, then NULL. Start with *@next at 0. */
const char *option_next(const struct invocation *invocation, const struct option_spec *option,
			size_t *next);
/* The first of the OPTIONS() that was given, or NULL. */
const struct option_spec *option_first_given(const struct invocation *invocation,
					     const struct option_spec *const *options);

static inline bool option_given(const struct invocation *invocation,
				const struct option_spec *option)
{
	return option_value(invocation, option) != NULL;
}

/* Adds " --NAME VALUE" to a command for a shell, unless @value is NULL. */
void text_add_shell_option(struct text *command, const struct option_spec *option,
			   const char *value);
/* The same for each of the OPTIONS(), with the value that it was given. */
void text_add_given_options(struct text *command, const struct invocation *invocation,
			    const struct option_spec *const *options);

#define fail_usage(invocation, err) \
	fail_input(err, "usage: autotune %s %s", (invocation)->name, (invocation)->synopsis)

/* Reads words such as "m=64" and "n=64,k=64" into an object of strings. */
int pairs_to_json(char *const *words, size_t count, json_t **out, struct error *err);
/* Reads the options of FILTER_OPTION_GROUP. */
int invocation_filter(const struct invocation *invocation, struct filter *out, struct error *err);
/* Reads those of GOAL_OPTION_GROUP as the name of a goal, or as NULL if neither is given. */
int invocation_goal(const struct invocation *invocation, const char **out, struct error *err);

/* Calls the engine, and waits up to two minutes for the reply. */
int invocation_call(struct invocation *invocation, const char *method, const char *path,
		    const json_t *body, json_t **reply, struct error *err);

/* Adds a line to the output, with any control characters in it made harmless. */
void invocation_print(struct invocation *invocation, const char *format, ...) PRINTF_LIKE(2, 3);
/* With --json, adds @json to the output and returns true. */
bool invocation_print_json(struct invocation *invocation, const json_t *json);
/* Prints the output so far. */
int invocation_flush(struct invocation *invocation, struct error *err);
/* Prints the rest, and the error if @status is one. Frees @invocation; returns the exit status. */
int invocation_end(struct invocation *invocation, int status, struct error *err);
