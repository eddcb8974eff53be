#include "base/hash_table.h"

#include "base/memory.h"

#define MIN_SLOTS 64

void hash_table_free(struct hash_table *table)
{
	free(table->items);
	free(table->slots);
	*table = (struct hash_table){ .key_size = table->key_size, .item_size = table->item_size };
}

static void *item_of(const struct hash_table *table, uint32_t slot)
{
	return (char *)table->items + (slot - 1) * table->item_size;
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
	return (hash ^ hash >> 29 ^ word) * 0x9e3779b97f4a7c15U;
}

/* Where probing for @key starts. A word at a time, since the tuner's keys are long. */
static size_t first_slot(const struct hash_table *table, const char *key)
{
	size_t left = table->key_size;
	uint64_t hash = 0, word;

	for (; left >= sizeof(word); left -= sizeof(word), key += sizeof(word)) {
		memcpy(&word, key, sizeof(word));
		hash = mix(hash, word);
	}
	for (word = 0; left > 0; left--)
		word = word << 8 | (uint8_t)*key++;
	return mix(hash, word) >> 32 & (table->slot_count - 1);
}

/* The slot that has @key, or else the empty one that would take it. */
static uint32_t *find_slot(const struct hash_table *table, const void *key)
{
	size_t at = first_slot(table, key);

	while (table->slots[at] &&
	       memcmp(item_of(table, table->slots[at]), key, table->key_size) != 0)
		at = (at + 1) & (table->slot_count - 1);
	return &table->slots[at];
}

void *hash_table_find(const struct hash_table *table, const void *key)
{
	uint32_t slot = table->count > 0 ? *find_slot(table, key) : 0;

	return slot ? item_of(table, slot) : NULL;
}

static void double_slots(struct hash_table *table)
{
	free(table->slots);
	table->slot_count = MAX(2 * table->slot_count, MIN_SLOTS);
	table->slots = xcalloc(table->slot_count, sizeof(*table->slots));
	for (uint32_t slot = 1; slot <= table->count; slot++)
		*find_slot(table, item_of(table, slot)) = slot;
}

void *hash_table_add(struct hash_table *table, const void *key)
{
	uint32_t *slot;

	if (2 * table->count >= table->slot_count)
		double_slots(table);
	slot = find_slot(table, key);
	if (!*slot) {
		array_grow(&table->items, &table->capacity, table->count, table->item_size);
		*slot = (uint32_t)++table->count;
		memset(item_of(table, *slot), 0, table->item_size);
		memcpy(item_of(table, *slot), key, table->key_size);
	}
	return item_of(table, *slot);
}

/* Probing stops at an empty slot, so the items just after one are inserted again. */
static void empty_slot(struct hash_table *table, size_t at)
{
	size_t mask = table->slot_count - 1;

	table->slots[at] = 0;
	for (at = (at + 1) & mask; table->slots[at]; at = (at + 1) & mask) {
		uint32_t slot = table->slots[at];

		table->slots[at] = 0;
		*find_slot(table, item_of(table, slot)) = slot;
	}
}

void hash_table_remove(struct hash_table *table, const void *key)
{
	uint32_t *slot = table->count > 0 ? find_slot(table, key) : NULL;
	uint32_t gone = slot ? *slot : 0, last = (uint32_t)table->count;

	if (!gone)
		return;
	empty_slot(table, slot - table->slots);
	if (gone != last) {
		*find_slot(table, item_of(table, last)) = gone;
		memcpy(item_of(table, gone), item_of(table, last), table->item_size);
	}
	table->count--;
}
