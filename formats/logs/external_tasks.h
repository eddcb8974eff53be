/* An external task has no source, so a package's records say all that it takes to serve them. */
#pragma once

#include "store/records/record.h"

/* Notes in the object @tasks what those @records that are external show of their tasks. */
int external_tasks_gather(json_t *tasks, const struct record *records, size_t count,
			  struct error *err);
/* Stores or widens each of them, as recorded_task_store() does. */
int external_tasks_store(struct txn *txn, json_t *tasks);
