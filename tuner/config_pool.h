/* A sample of the legal configs that grows a little with each step, until it is all or enough. */
#pragma once

#include "tuner/space.h"

/* A zeroed pool is empty. */
struct config_pool {
	struct config_set configs;
	size_t rounds;
	bool is_full;
	size_t cursor;
};

int config_pool_grow(struct config_pool *pool, struct space *space, struct random *random);

/* Each in turn, starting again after the last. The pool must not be empty. */
static inline const struct config *config_pool_next(struct config_pool *pool)
{
	return config_set_at(&pool->configs, pool->cursor++ % config_set_count(&pool->configs));
}
