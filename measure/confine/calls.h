/*
 * seccomp. One filter lists the system calls that exist at all. Others, stacked on it, refuse those
 * uses of them that reach outside the worker. A refusal is an error, so a compiler can report it.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"

int confine_calls(bool uses_nvidia_driver, struct error *err);
/*
 * The last step, for the very process that runs the job's code, since a filter knows processes only
 * by number. After it, raise() works, and kill() works on @sole_target alone.
 */
int confine_signals(pid_t sole_target, struct error *err);
