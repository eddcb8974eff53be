/* Wakes the threads that follow jobs. They note the count, read the store, and wait for more. */
#pragma once

#include <stdbool.h>

struct job_changes *job_changes_new(void);
void job_changes_free(struct job_changes *changes);

unsigned job_changes_count(const struct job_changes *changes);
/* Until the count is no longer @seen, or for @seconds. False if the engine is stopping. */
bool job_changes_await(struct job_changes *changes, unsigned seen, double seconds);
void job_changes_announce(struct job_changes *changes);
/* Ends every wait, now and later. */
void job_changes_stop(struct job_changes *changes);
