/* What the entries of a lock file mean. */
#pragma once

#include "lib/lock/lockfile.h"

/*
 * 1 if the lock answers the request. 0 if it has no entry that still fits the task, which with
 * @frozen is ERR_NO_ANSWER, as is a changed source. Start from a zeroed reply.
 */
int locked_answer(const struct lockfile *lock, const struct query_request *request, bool frozen,
		  struct reply *out, struct error *err);
/* Ends locked_answer() for an entry that, as @err says, is of no use. Empties @reply. */
int locked_give_up(const struct lockfile *lock, bool frozen, struct reply *reply,
		   struct error *err);
/* Asks the engine, and takes no default if it does not reply, and sets the request's entry. */
int locked_update(struct lockfile *lock, struct connection *connection,
		  const struct query_request *request, struct reply *out, struct error *err);

/* The request that an entry answers. It borrows from @entry and from *@storage. */
int locked_request(const struct lockfile *lock, json_t *entry, struct query_request *out,
		   char **storage, struct error *err);
/* Adds the request's key. It never names this host, so one lock gives the same build on all. */
int locked_key(const struct query_request *request, const struct task *task, struct text *key,
	       struct error *err);
/* False for the lines that only hold a stored task. */
bool locked_is_answer(const char *key);
