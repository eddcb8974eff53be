/* Something that all users draw on, such as connections, and how much of it each holds now. */
#pragma once

#include <pthread.h>

#include "base/hash_table.h"
#include "daemon/engine/allowance.h"

struct resource_pool {
	const char *unit; /* a plural, for messages */
	pthread_mutex_t mutex;
	pthread_cond_t freed;
	uint64_t total;
	struct hash_table holdings; /* by user */
};

void resource_pool_init(struct resource_pool *pool, const char *unit);
void resource_pool_free(struct resource_pool *pool);

/*
 * Waits up to @seconds for room, and then gives ERR_BUSY. Any room will do for any @amount, so that
 * nothing is too large to ever get its turn.
 */
int resource_pool_take(struct resource_pool *pool, uint32_t user, uint64_t amount,
		       struct allowance allowance, double seconds, struct error *err);
void resource_pool_give_back(struct resource_pool *pool, uint32_t user, uint64_t amount);
