/* Options and words as the query string of a request. */
#pragma once

#include "cli/invocation.h"

/* Adds a parameter to a URL, unless @value is NULL. */
void text_add_parameter(struct text *path, const char *name, const char *value);
/* Adds the parameter for --minimise or --maximise, if one is given. */
int text_add_goal(struct text *path, const struct invocation *invocation, struct error *err);
/* Adds the parameters for --target, and for the words "TASK DIM=VALUE...". */
int text_add_series_filter(struct text *path, const struct invocation *invocation,
			   struct error *err);
