/* A task whose configs do what a test needs, by the value of its one parameter, P. */
#pragma once

#include "tests/support/harness.h"

/*
 * Writes t.json. A value below 1000 sleeps for so many hundred microseconds. BAD_SYNTAX does not
 * compile and CRASHES crashes. GATED creates the file "reached", then waits for the file "open".
 */
void write_gated_task(const char *values, int first);

#define BAD_SYNTAX "1001"
#define CRASHES "1002"
#define GATED "1003"
