/* Queries that got no exact answer. They are counted in memory, so that no query writes. */
#pragma once

#include "daemon/query/resolved_workload.h"
#include "task/filter.h"

/* NULL if memory ran out. */
struct misses *misses_new(void);
void misses_free(struct misses *misses);

/* Best effort: past the cap, or out of memory, it is not counted. */
void misses_count(struct misses *misses, const struct resolved_workload *resolved,
		  const char *cache, const struct filter *filter);
/* Adds the counts to the store's. */
int misses_save(struct engine *engine, struct error *err);
/* Appends those that still miss to @list, commonest first, and forgets the others. */
int misses_list(struct engine *engine, json_t *list, struct error *err);
int misses_clear(struct engine *engine, struct error *err);
