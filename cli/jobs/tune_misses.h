/* `tune --misses`: a job for each query that had no exact answer. The budget is for each. */
#pragma once

#include "cli/command.h"

int tune_misses(struct invocation *invocation, struct error *err);
