/* A subcommand of autotune. Its struct gives both the parsing of its arguments and its --help. */
#pragma once

#include "cli/invocation.h"

struct command {
	const char *name;
	const char *synopsis;
	const char *summary;
	/* OPTIONS() in the order of --help, or NULL. All take --socket, --store and --json too. */
	const struct option_spec *const *options;
	/* For dozens of its own options: a table that ends with an empty row, or NULL. */
	const struct option_spec *option_table;
	size_t min_words, max_words;
	int (*run)(struct invocation *invocation, struct error *err);
	/* Set instead of "run" to get the arguments unparsed, and pass them to another program. */
	int (*exec)(char **argv, struct error *err);
};

#define RUN_SUMMARY "Optimise an ONNX model, tune it, run it and time it"
#define COMPILE_SUMMARY "Turn an ONNX model into a C library"
/* The argv[0] that makes autotune-run compile. Messages start with its last part. */
#define COMPILER_NAME "compile/autotune"

/* Parses @argv, which starts after the command's name, and runs it. Reorders @argv. */
int command_invoke(const struct command *command, int argc, char **argv,
		   struct invocation *invocation, struct error *err);
