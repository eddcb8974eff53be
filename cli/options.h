/* The options that several commands share. A command defines its own in its file. */
#pragma once

#include <stddef.h>

/* An option is known by the address of its spec. */
struct option_spec {
	const char *name;
	const char *alias; /* another spelling, which --help leaves out; may be NULL */
	char letter;	   /* 0 if it has no short form */
	const char *value; /* what --help calls the value; NULL for a flag */
	const char *help;  /* NULL for an option that --help leaves out */
};

/* A list of options that ends with NULL. */
#define OPTIONS(...) ((const struct option_spec *const[]){ __VA_ARGS__, NULL })

#define FILTER_OPTION_GROUP &workspace_limit_option, &reproducible_option
#define GOAL_OPTION_GROUP &minimise_option, &maximise_option

/* Which workload, on which machine. */
extern const struct option_spec device_option, target_option, compiler_option, workload_option,
	cache_option, require_option, workspace_limit_option, reproducible_option;

/* How to search. */
extern const struct option_spec trials_option, budget_option, trial_timeout_option, strategy_option,
	seed_option, retune_option, wait_option, minimise_option, maximise_option;

/* Files and packages. */
extern const struct option_spec name_option, format_option, output_option, lock_option, from_option,
	version_option;

/* Every command takes these, but for --quiet. */
extern const struct option_spec quiet_option, socket_option, store_option, json_option, help_option;
