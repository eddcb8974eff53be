/* What this process has counted since it began. Any thread may count, and none waits to. */
#pragma once

#include "base/text.h"
#include "protocol/answer.h"
#include "protocol/trial.h"

void metrics_count_answer(enum match match, double seconds);
void metrics_count_unanswered(enum error_kind kind, double seconds);
void metrics_count_trial(enum trial_status status);
/* Passes over the kinds of error that are no refusal. */
void metrics_count_refusal(enum error_kind kind);
/* @change is 1 for one that opens, and -1 for one that closes. */
void metrics_count_connection(int change);
void metrics_count_timeout(void);

void metrics_add_counts(struct text *page);
