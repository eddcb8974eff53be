/*
 * Parsed copies of records that never change, by their digests. Threads share one cache. A full one
 * is replaced by an empty one, and lasts until the transactions that hold it have ended.
 */
#pragma once

#include <pthread.h>

#include "base/digest.h"

struct cache;

struct shared_cache {
	pthread_mutex_t lock;
	struct cache *current;
};

struct cache *cache_hold(struct shared_cache *shared);
/* Accepts NULL. */
void cache_release(struct cache *cache);

/* NULL if it has none. @id need not be aligned. */
void *cache_find(struct cache *cache, const void *id);
/* The cache frees @value with @release. Two threads may add the same id, harmlessly. */
void cache_add(struct cache *cache, const void *id, void *value, void (*release)(void *value));
