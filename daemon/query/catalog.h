/* Parsed tasks: the built-in ones, and a cache of those that are stored. */
#pragma once

#include <stdatomic.h>

#include "store/db/store.h"
#include "task/task.h"

struct catalog;

struct shared_task {
	struct task *task;
	bool built_in;
	atomic_uint holders;
};

/* Free it even after an error. */
int catalog_new(struct store *store, struct catalog **out, struct error *err);
void catalog_free(struct catalog *catalog);

/* With no @backend, the CPU's task is preferred. Do not call it inside a transaction. */
int catalog_by_name(struct catalog *catalog, const char *name, const char *backend,
		    struct shared_task **out, struct error *err);
/* A task that a client sent. It may have a built-in name only if it is that very task. */
int catalog_by_definition(struct catalog *catalog, json_t *definition, struct shared_task **out,
			  struct error *err);
/* For a task found by name: 1 with its *@owner if @viewer may not see its sources, or 0. */
int catalog_is_private(struct catalog *catalog, const struct shared_task *shared, uint32_t viewer,
		       uint32_t *owner, struct error *err);
void shared_task_release(struct shared_task *shared);
DEFINE_CLEANUP(struct shared_task, shared_task_release)
#define autoshared CLEANUP(shared_task_releasep) struct shared_task

/* Appends a summary of each built-in and stored task to @list. */
int catalog_list(struct catalog *catalog, json_t *list, struct error *err);
