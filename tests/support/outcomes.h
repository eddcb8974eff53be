/* Puts trials of any outcome in the test's store: failures of each kind, figures and spreads. */
#pragma once

#include "tests/support/records.h"

/* An external task "t" with a size n. @fields has its parameters, and may have a goal. */
struct task *external_task(const char *fields);
/*
 * @list is JSON, of trials as a job lists them. The status is "ok" unless it is given, and the
 * score is that of the seconds or the figure. A config that the task lacks fails the test.
 */
void add_outcomes(const struct workload *workload, const char *list);
void add_places(const struct workload *workload, const char *list);
/*
 * Trials of X = 0 to @count - 1, in that order, of which each tenth crashes. Later ones are faster.
 */
void add_many_outcomes(const char *pairs, int count);
