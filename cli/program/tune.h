/* `tune -- COMMAND`: a client of ask and tell, which runs the command for each lease. */
#pragma once

#include "cli/command.h"

/* @request has the job's options, and gains the task, its shape and the method. */
int program_tune(struct invocation *invocation, json_t *request, struct error *err);
