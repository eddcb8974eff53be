/* Whether a locked answer was built as this host would build it now. */
#pragma once

#include "lib/ask.h"

/* Adds to a new @entry what the comparison needs besides the answer. */
void locked_record_toolchain(json_t *entry, const struct query_request *request,
			     const struct reply *reply);
/*
 * Compares what the answer was built with against what this host would use now, with no engine. If
 * a header or a library is here but has changed, its path is added to @changed.
 */
int locked_update_staleness(const json_t *entry, const struct query_request *request,
			    struct reply *reply, struct text *changed, struct error *err);
