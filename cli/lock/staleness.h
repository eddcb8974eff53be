/* What a locked answer was built with, against what this host would build it with now. */
#pragma once

#include "lib/ask.h"
#include "protocol/answer.h"

/* Adds to a new @entry what lock_staleness_update() needs besides the answer. */
int lock_staleness_record(json_t *entry, const struct question *question, const struct reply *reply,
			  struct error *err);
/*
 * Brings the "stale" of the reply's answer up to date, with no engine. If a header or a library is
 * here but has changed, its path is added to @changed.
 */
int lock_staleness_update(const json_t *entry, const struct question *question, struct reply *reply,
			  struct text *changed, struct error *err);
