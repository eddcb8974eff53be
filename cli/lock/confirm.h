/* Asks an engine whether a locked answer still holds. */
#pragma once

#include "cli/lock/locked.h"

/*
 * As locked_answer(), but a config no longer fits if a daemon or a store, where there is one, has
 * since found it wrong.
 */
int lock_confirmed_answer(const struct lockfile *lock, struct connection *connection,
			  const struct query_request *request, bool frozen, struct reply *out,
			  struct error *err);
