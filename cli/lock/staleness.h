/* What a locked answer was built with, against what this host would build it with now. */
#pragma once

#include "lib/ask.h"

/* Adds to a new @entry what lock_staleness_update() needs besides the answer. */
void lock_staleness_record(json_t *entry, const struct query_request *request,
			   const struct reply *reply);
/*
 * Brings the "stale" of the reply's answer up to date, with no engine. If a header or a library is
 * here but has changed, its path is added to @changed.
 */
int lock_staleness_update(const json_t *entry, const struct query_request *request,
			  struct reply *reply, struct text *changed, struct error *err);
