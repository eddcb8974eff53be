/* A task whose kernel gives the value of an expression, and ways to ask how fresh its answer is. */
#pragma once

#include "tests/support/harness.h"

/* The test's directory, which workers may then read. */
const char *readable_dir(void);
/* Writes t.json, with the configs P=1 and P=2. @head goes before the kernel. */
void write_value_task(const char *options, const char *head, const char *value);
/* Tunes it, with @prefix before the command. Returns how many trials were new. */
int64_t count_new_trials(const char *prefix);
/* @stale is the answer's list, such as "['source']". */
#define assert_stale(prefix, stale) check_stale(prefix, stale, __FILE__, __LINE__)
void check_stale(const char *prefix, const char *stale, const char *file, int line);
