/* The subcommands of autotune. One table gives both their parsing and their --help. */
#pragma once

#include "lib/connection.h"
#include "task/filter.h"

enum option {
	OPTION_DEVICE,
	OPTION_TARGET,
	OPTION_COMPILER,
	OPTION_WORKLOAD,
	OPTION_MISSES,
	OPTION_NAME,
	OPTION_PARAM,
	OPTION_WHERE,
	OPTION_DEFAULT,
	OPTION_MINIMISE,
	OPTION_MAXIMISE,
	OPTION_REPEAT,
	OPTION_TRIALS,
	OPTION_BUDGET,
	OPTION_TRIAL_TIMEOUT,
	OPTION_STRATEGY,
	OPTION_SEED,
	OPTION_CACHE,
	OPTION_WORKSPACE_LIMIT,
	OPTION_REPRODUCIBLE,
	OPTION_RETUNE,
	OPTION_DETACH,
	OPTION_WAIT,
	OPTION_PRIORITY,
	OPTION_CONFIG,
	OPTION_REQUIRE,
	OPTION_FORMAT,
	OPTION_OUTPUT,
	OPTION_LOCK,
	OPTION_FROZEN,
	OPTION_CHECK,
	OPTION_STRICT,
	OPTION_FROM,
	OPTION_VERSION,
	OPTION_KEY,
	OPTION_NEW_KEY,
	OPTION_CLEAR,
	OPTION_OLDER_THAN,
	OPTION_KEEP,
	OPTION_DRY_RUN,
	OPTION_TIMEOUT,
	OPTION_FOLLOW,
	OPTION_QUIET,
	/* Every subcommand takes those from here on. */
	OPTION_SOCKET,
	OPTION_STORE,
	OPTION_JSON,
	OPTION_HELP,
	OPTION_COUNT,
};

#define TAKES(option) ((uint64_t)1 << OPTION_##option)
#define FILTER_OPTIONS (TAKES(WORKSPACE_LIMIT) | TAKES(REPRODUCIBLE))

#define MAX_REPEATED 256

struct option_spec {
	const char *name;
	const char *value; /* NULL for a flag */
	const char *help;  /* NULL for one that --help leaves out */
	char letter;
};

/* One use of an option that adds to its earlier ones. */
struct repeated {
	size_t option;
	const char *value;
};

struct invocation {
	/* A helper program's own options, numbered from OPTION_COUNT. Each use is in "repeated". */
	const struct option_spec *own_options;
	size_t own_option_count;
	const char *options[OPTION_COUNT]; /* NULL if not given, and "" for a flag that was */
	struct repeated repeated[MAX_REPEATED];
	size_t repeated_count;
	char **words;
	size_t word_count;
	size_t dashes_at; /* how many words came before "--"; all, if there was none */
	struct connection connection;
	struct text output; /* printed at the end, even after a failure */
};

struct command {
	const char *name;
	const char *synopsis;
	const char *summary;
	uint64_t options;
	size_t min_words, max_words;
	int (*run)(struct invocation *invocation, struct error *err);
};

extern const struct command tune_command, get_command, bench_command, jobs_command, cancel_command,
	tasks_command, devices_command, target_command, explain_command, lock_command,
	misses_command, import_command, export_command, pull_command, pack_command,
	packages_command, report_command, space_command, replay_command, backup_command,
	check_command, prune_command, doctor_command;

#define RUN_SUMMARY "Optimise an ONNX model, tune it, run it and time it"

/* command.c. Reorders @argv, which starts after the subcommand's name. */
int command_invoke(const struct command *command, int argc, char **argv,
		   struct invocation *invocation, struct error *err);
/* Prints the output so far. */
int invocation_flush(struct invocation *invocation, struct error *err);
/* Prints the rest, and the error if @status is one. Returns the exit status. */
int invocation_end(struct invocation *invocation, int status, struct error *err);
const char *option_name(enum option option);
/* Adds " --NAME VALUE" to a command for a shell, unless @value is NULL. */
void text_add_option(struct text *command, enum option option, const char *value);
/* Reads words such as "m=64" and "n=64,k=64" into an object of strings. */
int pairs_to_json(char *const *words, size_t count, json_t **out, struct error *err);
int invocation_filter(const struct invocation *invocation, struct filter *out, struct error *err);
/* A call that is worth waiting for. */
int invocation_call(struct invocation *invocation, const char *method, const char *path,
		    const json_t *body, json_t **reply, struct error *err);
/* With --json, adds @json to the output and returns true. */
bool invocation_print_json(struct invocation *invocation, const json_t *json);
/* Adds a line, with any control characters in it made harmless. */
void invocation_print(struct invocation *invocation, const char *format, ...) PRINTF_LIKE(2, 3);
