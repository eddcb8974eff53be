/*
 * A store as a member of a fleet. Members exchange entries, as JSON. Answers depend only on which
 * entries a store has, and not on their order or on how often each came.
 */
#pragma once

#include "store/db/store.h"
#include "task/task.h"

/* How far a member has come in the fleet's log. */
struct bookmark {
	uint64_t position; /* of the last message that it has applied */
	uint64_t hash;	   /* of that message, to tell whether the log is still the same one */
	uint64_t echoed;   /* the number of the last entry of its own that it has seen there */
};

/* A copy of the store under another host name or path is another member. */
int sharing_begin(struct txn *txn, const char *host, struct digest *member);
int sharing_end(struct txn *txn);
/* 1 or 0. While it is on, the trials and play-offs of every engine on the store are shared. */
int sharing_is_on(struct txn *txn);

int bookmark_get(struct txn *txn, struct bookmark *out);
int bookmark_put(struct txn *txn, const struct bookmark *bookmark);

/* Shares the stored task of that name and back end, unless the fleet has it. */
int sharing_add_task(struct txn *txn, const char *name, const char *backend);
/* Tells the fleet that an outbound job is no longer wanted. */
int sharing_add_withdrawal(struct txn *txn, const char *fleet_job);

/* Notes that @task is the fleet's latest by its name, unless a later one is: then it returns 0. */
int sharing_note_task(struct txn *txn, const struct task *task, uint64_t number);

/* 1 if the record with this number has yet to reach the fleet, or else 0. */
int sharing_is_pending(struct txn *txn, uint64_t number);
/* 1 with our first entry above *@number, which becomes its own, or 0 if there is none. */
int sharing_next(struct txn *txn, uint64_t *number, json_t **entry);
/* Counts our entries above @number. */
int sharing_count(struct txn *txn, uint64_t number, size_t *count);
