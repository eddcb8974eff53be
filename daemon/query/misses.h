/* Queries that got no exact answer. They are counted in memory, so that no query writes. */
#pragma once

#include "daemon/query/resolved_query.h"

struct miss {
	struct query_request request; /* a task's name, a shape, a machine, a cache and a filter */
	int64_t count;
	char *words; /* what the request points into */
};

struct miss_list {
	struct miss *items;
	size_t count, capacity;
};

void miss_list_free(struct miss_list *list);
#define automisslist CLEANUP(miss_list_free) struct miss_list

struct misses *misses_new(void);
/* Accepts NULL. */
void misses_free(struct misses *misses);

/* Leaves out what no job could tune, and new misses once there are too many. */
void misses_count(struct misses *misses, struct resolved_query *resolved);
/* Adds the counts to the store's. */
int misses_save(struct engine *engine, struct error *err);
/* Lists those that still miss, commonest first, and forgets the others. */
int misses_list(struct engine *engine, struct miss_list *out, struct error *err);
int misses_clear(struct engine *engine, struct error *err);
