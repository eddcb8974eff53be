/* C cannot ask for the type of a parameter, but a compiler names it when it warns of a mismatch. */
#pragma once

#include "measure/device/backend.h"

/* The file name that warnings about the calls have. Each operand has a line of its own. */
#define CALLER_NAME "the call that args describes"

static inline size_t line_of_operand(size_t call, size_t operand)
{
	return 1 + call * TASK_MAX_ARGS + operand;
}

/* ERR_CANDIDATE if the @log of a build that succeeded shows a type that contradicts the task. */
int cpu_check_signature(const struct build *build, const char *log, struct error *err);
