#include "daemon/query/answer_cache.h"

#include <pthread.h>

#include "base/digest.h"
#include "base/memory.h"

#define SETS 1536
#define WAYS 8
#define MAX_CREDIT 3
#define ENTRY_BYTES 1008

struct entry {
	uint64_t version;
	uint16_t key_length, answer_length;
	enum match match;
	char bytes[ENTRY_BYTES];
};

/* Each hit earns an entry credit, so keys that come once do not push out those that recur. */
struct set {
	uint32_t tags[WAYS];
	uint8_t credits[WAYS];
	uint8_t hand;
};

/* One block, since entries that came and went would pin pages all over the heap. */
struct answer_cache {
	pthread_mutex_t mutex;
	struct set sets[SETS];
	struct entry entries[SETS][WAYS];
};

struct answer_cache *answer_cache_new(void)
{
	struct answer_cache *cache = xcalloc(1, sizeof(*cache));

	pthread_mutex_init(&cache->mutex, NULL);
	return cache;
}

void answer_cache_free(struct answer_cache *cache)
{
	free(cache);
}

struct address {
	struct set *set;
	struct entry *entries;
	uint32_t tag;
};

static struct address address_of(struct answer_cache *cache, const struct text *key)
{
	uint64_t hash = quick_hash(QUICK_HASH_START, key->data, key->length);
	size_t set = (hash >> 32) % SETS;

	return (struct address){ &cache->sets[set], cache->entries[set], (uint32_t)hash };
}

static int find_way(struct address at, const struct text *key)
{
	for (int way = 0; way < WAYS; way++)
		if (at.set->tags[way] == at.tag && at.entries[way].key_length == key->length &&
		    memcmp(at.entries[way].bytes, key->data, key->length) == 0)
			return way;
	return -1;
}

/* The CLOCK algorithm: the hand takes credit from each entry, and stops at one with none. */
static int vacate_way(struct set *set)
{
	for (;;) {
		int way = set->hand++ % WAYS;

		if (set->credits[way] == 0)
			return way;
		set->credits[way]--;
	}
}

bool answer_cache_get(struct answer_cache *cache, const struct text *key, uint64_t version,
		      struct text *answer, enum match *match)
{
	struct address at = address_of(cache, key);
	bool found;
	int way;

	pthread_mutex_lock(&cache->mutex);
	way = find_way(at, key);
	found = way >= 0 && at.entries[way].version == version;
	if (found) {
		const struct entry *entry = &at.entries[way];

		text_add_bytes(answer, entry->bytes + entry->key_length, entry->answer_length);
		*match = entry->match;
		at.set->credits[way] += at.set->credits[way] < MAX_CREDIT;
	}
	pthread_mutex_unlock(&cache->mutex);
	return found;
}

void answer_cache_put(struct answer_cache *cache, const struct text *key, uint64_t version,
		      const struct text *answer, enum match match)
{
	struct address at = address_of(cache, key);
	struct entry *entry;
	int way;

	if (key->length + answer->length > ENTRY_BYTES)
		return;
	pthread_mutex_lock(&cache->mutex);
	way = find_way(at, key);
	if (way < 0)
		way = vacate_way(at.set);
	at.set->tags[way] = at.tag;
	entry = &at.entries[way];
	entry->version = version;
	entry->key_length = (uint16_t)key->length;
	entry->answer_length = (uint16_t)answer->length;
	entry->match = match;
	memcpy(mempcpy(entry->bytes, key->data, key->length), answer->data, answer->length);
	pthread_mutex_unlock(&cache->mutex);
}
