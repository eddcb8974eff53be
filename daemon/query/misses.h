/* Queries that got no exact answer. They are counted in memory, so that no query writes. */
#pragma once

#include "daemon/query/resolved_query.h"

/* @query has a task's name, a shape, a machine, a cache and a filter. */
typedef void miss_visitor(struct engine *engine, const struct query_request *query, int64_t count,
			  void *context);

struct misses *misses_new(void);
/* Accepts NULL. */
void misses_free(struct misses *misses);

/* Leaves out what no job could tune, and new misses once there are too many. */
void misses_count(struct misses *misses, struct resolved_query *resolved);
/* Adds the counts to the store's. */
int misses_save(struct engine *engine, struct error *err);
/* Visits those that still miss, and forgets the others. */
int misses_each(struct engine *engine, miss_visitor *visit, void *context, struct error *err);
int misses_clear(struct engine *engine, struct error *err);
