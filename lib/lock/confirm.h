/* Asks an engine whether a locked answer still holds. */
#pragma once

#include "lib/lock/locked.h"

/*
 * As locked_answer(), but a config no longer fits if a daemon or a store, where there is one, has
 * since found it wrong.
 */
int lock_confirmed_answer(const struct lockfile *lock, struct connection *connection,
			  const struct query_request *request, bool frozen, struct reply *out,
			  struct error *err);

/*
 * That, for the lock file at @path, and failing that ask(). If the file was expected to answer, the
 * reason that it did not is added to @why_not.
 */
int ask_lock_first(struct connection *connection, const char *path, bool frozen,
		   const struct query_request *request, struct reply *out, struct text *why_not,
		   struct error *err);
