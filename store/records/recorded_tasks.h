/* External tasks that nobody wrote: they are made from the configs of records. */
#pragma once

#include "store/db/store.h"
#include "task/task.h"

/* For a name that a task with source already has. */
#define RECORDED_SUFFIX "-recorded"

/* A definition with no parameters yet. It shares @shape and @sizes. */
json_t *recorded_task_new(const char *name, json_t *shape, json_t *sizes);
/* Notes what ranks its configs. @objective is NULL for their run time. */
void recorded_task_set_objective(json_t *definition, const char *objective, enum goal goal);
/* Appends @config's values to their lists. */
void recorded_task_add_config(json_t *definition, json_t *config);
/* Sorts the lists and drops the repeats. */
int recorded_task_tidy(json_t *definition, struct error *err);

/* False for one that a user wrote, which an import never changes. */
bool task_is_recorded(const struct task *task);
/* True if the two objects have the same keys, in any order. NULL has none. */
bool have_same_keys(json_t *a, json_t *b);
/*
 * Stores @definition for @owner if the name is free. A recorded task with the same parameters gains
 * its values, and keeps its owner. Any other stays as it is.
 */
int recorded_task_store(struct txn *txn, json_t *definition, uint32_t owner);
/*
 * Renames @definition if a query for @target would find a task with source first. Then sets *@out
 * to the stored external task of that name, or leaves it NULL.
 */
int recorded_task_find(struct txn *txn, json_t *definition, const struct target *target,
		       struct task **out);
/* False if the results of two definitions cannot be compared, such as times with figures. */
bool have_same_objective(const json_t *definition, const json_t *other);
/* True if two definitions have the same parameters, dimensions and objective. */
bool have_same_names(const json_t *definition, const json_t *other);
/*
 * ERR_INPUT if storing a user's @task would put it, or another user's task, out of the reach of
 * queries. 1 if it would do that only to recordings, which a search can still learn from.
 */
int task_check_name_is_free(struct txn *txn, const struct task *task);
