/* Users' tasks, kept so that later commands can name them. */
#pragma once

#include "core/task.h"
#include "store/store.h"

struct stored_task {
	struct digest definition;
	uint32_t owner;
	const char *bundle; /* as JSON */
};

/* ERR_FORBIDDEN if another user has a different task of that name, unless @owner is root. */
int tasks_put(struct txn *txn, const struct task *task, uint32_t owner, bool replaces);
/* 1 if found, else 0. */
int tasks_get(struct txn *txn, const char *name, const char *backend, struct stored_task *out);
/* Calls @visit for each, in order of name, until it fails. */
int tasks_each(struct txn *txn, int (*visit)(const struct stored_task *task, void *context),
	       void *context);
