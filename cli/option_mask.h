/* The old form of a command's options. It goes once no command uses it. */
#pragma once

#include "base/util.h"
#include "cli/options.h"

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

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

extern const struct option_spec masked_options[OPTION_COUNT];

const char *option_name(enum option option);
#define text_add_option(text, option, value) \
	text_add_shell_option(text, &masked_options[option], value)
