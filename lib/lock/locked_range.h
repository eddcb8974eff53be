/* Answers for a shape, or for part of a range, from the locked answer for a wider range. */
#pragma once

#include "lib/ask.h"

/* How many shapes the range of @entry has if it holds all that @request asks for, or else 0. */
double locked_range_holds(const json_t *entry, const struct query_request *request,
			  const struct task *task);

/*
 * @reply has the task and the answer of @entry, with its regions. Gives it the part that @request
 * asks for. ERR_NO_ANSWER if the configs no longer fit the task.
 */
int locked_range_narrow(const json_t *entry, const struct query_request *request,
			struct reply *reply, struct error *err);
