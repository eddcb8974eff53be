/*
 * A set of items of one size, each of which starts with its key. Keys are compared as bytes, so
 * they must have no padding. The items lie side by side, in the order in which they were added.
 */
#pragma once

#include "base/util.h"

struct hash_table {
	size_t key_size, item_size;
	void *items; /* adding or removing one may move the others */
	size_t count, capacity;
	uint32_t *slots; /* an item's position plus one, or 0 */
	size_t slot_count;
};

/* An empty table of @item, a type whose first member is of the type @key. */
#define HASH_TABLE(key, item) \
	((struct hash_table){ .key_size = sizeof(key), .item_size = sizeof(item) })

/* Leaves the table empty, and ready for use. */
void hash_table_free(struct hash_table *table);
/* NULL if no item has @key. */
void *hash_table_find(const struct hash_table *table, const void *key);
/* The item with @key. A new one is zeroed but for its key. */
void *hash_table_add(struct hash_table *table, const void *key);
/* The last item moves into the gap. */
void hash_table_remove(struct hash_table *table, const void *key);
