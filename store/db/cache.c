#include "store/db/cache.h"

#include <stdatomic.h>

#include "base/memory.h"

#define MAX_CACHED 256

struct cached {
	struct digest id;
	void *value;
	void (*release)(void *value);
	struct cached *next;
};

/* The lists only grow, so readers need no lock. */
struct cache {
	atomic_uint holders, count;
	struct cached *_Atomic lists[UINT8_MAX + 1]; /* by the first byte of an id */
};

struct cache *cache_hold(struct shared_cache *shared)
{
	struct cache *full = NULL, *cache;

	pthread_mutex_lock(&shared->lock);
	if (!shared->current || shared->current->count >= MAX_CACHED) {
		full = shared->current;
		shared->current = xcalloc(1, sizeof(*cache));
		shared->current->holders = 1;
	}
	cache = shared->current;
	cache->holders++;
	pthread_mutex_unlock(&shared->lock);
	cache_release(full);
	return cache;
}

void cache_release(struct cache *cache)
{
	if (!cache || --cache->holders > 0)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(cache->lists); i++) {
		for (struct cached *item = cache->lists[i], *next; item; item = next) {
			next = item->next;
			item->release(item->value);
			free(item);
		}
	}
	free(cache);
}

void *cache_find(struct cache *cache, const void *id)
{
	for (struct cached *item = cache->lists[*(const uint8_t *)id]; item; item = item->next)
		if (memcmp(&item->id, id, sizeof(item->id)) == 0)
			return item->value;
	return NULL;
}

void cache_add(struct cache *cache, const void *id, void *value, void (*release)(void *value))
{
	struct cached *_Atomic *list = &cache->lists[*(const uint8_t *)id];
	struct cached *item = xmalloc(sizeof(*item));

	*item = (struct cached){ .value = value, .release = release };
	memcpy(&item->id, id, sizeof(item->id));
	while (!atomic_compare_exchange_weak(list, &item->next, item))
		continue;
	cache->count++;
}
