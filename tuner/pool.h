/* A sample of the legal configs that grows a little with each step, until it is all or enough. */
#pragma once

#include "tuner/space.h"

/* A zeroed pool is empty. */
struct pool {
	struct config_set configs;
	size_t rounds;
	bool is_full;
	size_t cursor;
};

int pool_grow(struct pool *pool, struct space *space, struct random *random);

/* Each in turn, round and round. The pool must not be empty. */
static inline const struct config *pool_next(struct pool *pool)
{
	return &pool->configs.items[pool->cursor++ % pool->configs.count];
}
