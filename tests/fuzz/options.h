/* The parts of the target "options". Each runs as a subcommand, and returns its parser's error. */
#pragma once

#include "cli/command.h"
#include "tests/fuzz/fuzz.h"

int check_run_words(struct invocation *invocation, struct error *err);
int check_selection(struct invocation *invocation, struct error *err);
