/* Users' tasks, kept so that later commands can name them. */
#pragma once

#include "store/db/store.h"
#include "task/toolchain/dependency_list.h"

/* Of a task that was made from a package's records. The first user to replace it owns it. */
#define NO_OWNER UINT32_MAX

struct stored_task {
	struct digest definition_hash;
	uint32_t owner;
	const char *definition; /* as JSON */
};

/* ERR_FORBIDDEN if another user has a different task of that name, unless @owner is root. */
int tasks_put(struct txn *txn, const struct task *task, uint32_t owner, bool replaces);
/* Replaces a stored task in the name of its owner. */
int tasks_amend(struct txn *txn, const struct task *task);
/* 1 if found, else 0. */
int tasks_get(struct txn *txn, const char *name, const char *backend, struct stored_task *out);
struct key task_key(const char *name, const char *backend);
/* 1, or an error. */
int task_decode(struct txn *txn, const MDB_val *value, struct stored_task *out);
/* Calls @visit for each, in order of name, until it fails. */
int tasks_each(struct txn *txn, int (*visit)(const struct stored_task *task, void *context),
	       void *context);

/* Has a task's list of dependencies go with its records, into packages and to the fleet. */
int tasks_share_dependencies(struct txn *txn, const struct task *task,
			     const struct dependencies *dependencies);
/* 1 with the list that came from other stores, or 0. Start from a zeroed @out. */
int tasks_find_dependencies(struct txn *txn, const struct task *task, struct dependencies *out);
