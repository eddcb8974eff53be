/* Printing a job. */
#pragma once

#include "cli/command.h"

/* Prints what an ended job found, and returns its error if it has one. */
int job_print_result(struct invocation *invocation, json_t *job, struct error *err);
void job_print_heading(struct invocation *invocation);
void job_print_row(struct invocation *invocation, json_t *job);
void job_print_trials(struct invocation *invocation, json_t *job);
