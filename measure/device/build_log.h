/* Finds the cause of a failed build in the compiler's messages. */
#pragma once

#include "base/error.h"

/*
 * Makes ERR_CANDIDATE of @log, led by its first error or else by @otherwise. A fault of the host,
 * such as a full disk, is another kind of error.
 */
int fail_with_build_log(const char *log, const char *otherwise, struct error *err);
