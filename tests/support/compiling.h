/* Builds a test's task for a device that this host need not have, so that CI sees its errors. */
#pragma once

#include "tests/support/harness.h"

#define MAX_TRIED_CONFIGS 64

/* Reads NAME.json. */
const struct task *load_task(const char *name);
/* Why @config does not build for @device, or NULL if it does. */
const char *build_failure(const struct task *task, json_t *device, const struct config *config);

/*
 * Fills @configs with the first one, and with the first few other values of each parameter that
 * @source names. Returns their count.
 */
size_t configs_to_compile(const struct task *task, const char *source,
			  struct config configs[MAX_TRIED_CONFIGS]);
