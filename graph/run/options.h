/* The options of `autotune run`. Their names are those of MegEngine's load-and-run. */
#pragma once

#include <sched.h>

#include "cli/command.h"

enum run_option {
	RUN_CPU,
	RUN_MULTITHREAD,
	RUN_CORE_IDS,
	RUN_THREAD,
	RUN_ITER,
	RUN_WARMUP_ITER,
	RUN_INPUT,
	RUN_SHAPE,
	RUN_BFLOAT16,
	RUN_FAST_RUN,
	RUN_TUNE_ONLY,
	RUN_LIST_WORKLOADS,
	RUN_POLICY,
	RUN_PROFILE,
	RUN_PROFILE_HOST,
	RUN_IO_DUMP,
	RUN_BIN_IO_DUMP,
	RUN_BIN_OUT_DUMP,
	RUN_GRAPH_BEFORE,
	RUN_GRAPH_AFTER,
	RUN_EXPECT,
	RUN_TOLERANCE,
	RUN_ONLY_WARN,
	RUN_RANGE,
	RUN_CHECK_VALUES,
	RUN_NO_SANITY_CHECK,
	RUN_DISABLE_PASS,
	RUN_DISABLE_MEM_OPT,
	RUN_COPY_TO_HOST,
	RUN_FAKE_FIRST,
	RUN_SHARE_PARAM_MEM,
	RUN_RECORD,
	RUN_LIBRARY,
	RUN_VERBOSE,
	RUN_WAIT_GDB,
	RUN_OPTION_END, /* after it come those that change nothing */
};

extern const struct option_spec run_option_specs[];
/* The options that it shares with other commands. */
#define RUN_TUNING_OPTION_GROUP                                                           \
	&trials_option, &budget_option, &seed_option, &cache_option, FILTER_OPTION_GROUP, \
		&retune_option, &quiet_option
#define RUN_OPTION_GROUP &device_option, RUN_TUNING_OPTION_GROUP

/* Those that need parsing. */
struct run_options {
	const char *device;
	size_t threads, copies, iterations, warm_ups;
	cpu_set_t cores; /* empty unless threads are pinned */
	unsigned disabled_passes;
	struct filter filter;
	bool tunes;
	int64_t trials, seed;
	double budget;	  /* 0 if none is given, as for the trials */
	double tolerance; /* NaN if none is given */
	double range;
};

/* Turns the spellings of load-and-run into ours, in place. Returns the new count. */
int run_arguments_adapt(int argc, char **argv);
int run_options_read(const struct invocation *invocation, struct run_options *out,
		     struct error *err);

/* The last value given, "" for a flag, or NULL. */
static inline const char *run_option(const struct invocation *invocation, enum run_option option)
{
	return option_value(invocation, &run_option_specs[option]);
}

/* Each value in turn. Start with *@next at 0. */
static inline const char *run_option_next(const struct invocation *invocation,
					  enum run_option option, size_t *next)
{
	return option_next(invocation, &run_option_specs[option], next);
}
