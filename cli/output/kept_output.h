/* The file of `get -o` holds an earlier answer, which beats the default while no engine answers. */
#pragma once

#include "cli/output/format.h"
#include "lib/ask.h"

/* Notes which query @content answers, since the file itself may not say. */
void kept_output_remember(const char *path, const struct text *content,
			  const struct question *question, const struct reply *reply);
/* The config in the file, if it is for this query and still fits the task. Otherwise NULL. */
json_t *kept_output_config(const char *path, const struct format *format,
			   const struct question *question, const struct task *task);
