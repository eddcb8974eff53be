/* Printing a job. */
#pragma once

#include "cli/command.h"
#include "protocol/job.h"

/* Under --json it prints @job and returns true. */
bool job_print_json(struct invocation *invocation, const struct job *job);
/* Prints what an ended job found, and returns its error if it has one. */
int job_print_result(struct invocation *invocation, const struct job *job, struct error *err);
void job_print_heading(struct invocation *invocation);
void job_print_row(struct invocation *invocation, const struct job *job);
/* The heading, its row, and any error. */
void job_print_summary(struct invocation *invocation, const struct job *job);
void job_print_trials(struct invocation *invocation, const struct job *job);
