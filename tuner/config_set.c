#include "tuner/config_set.h"

void config_set_free(struct config_set *set)
{
	free(set->items);
	free(set->table);
	*set = (struct config_set){ 0 };
}

static size_t hash_of(const struct config *config)
{
	uint64_t words[(sizeof(*config) + 7) / 8] = { 0 }, hash = 0;

	memcpy(words, config, sizeof(*config));
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		hash = (hash ^ hash >> 29 ^ words[i]) * 0x9e3779b97f4a7c15U;
	return hash >> 32;
}

static uint32_t *find_slot(const struct config_set *set, const struct config *config)
{
	size_t mask = set->table_size - 1, at = hash_of(config) & mask;

	while (set->table[at] && !config_equal(&set->items[set->table[at] - 1], config))
		at = (at + 1) & mask;
	return &set->table[at];
}

ssize_t config_set_find(const struct config_set *set, const struct config *config)
{
	return set->count > 0 ? (ssize_t)*find_slot(set, config) - 1 : -1;
}

static bool reserve_slot(struct config_set *set)
{
	size_t size = MAX(2 * set->table_size, 256);
	uint32_t *table;

	if (2 * set->count < set->table_size)
		return true;
	table = calloc(size, sizeof(*table));
	if (!table)
		return false;
	free(set->table);
	set->table = table;
	set->table_size = size;
	for (size_t i = 0; i < set->count; i++)
		*find_slot(set, &set->items[i]) = (uint32_t)i + 1;
	return true;
}

ssize_t config_set_add(struct config_set *set, const struct config *config)
{
	ssize_t known = config_set_find(set, config);

	if (known >= 0)
		return known;
	if (!array_reserve(&set->items, &set->capacity, set->count, sizeof(*config)) ||
	    !set->items || !reserve_slot(set))
		return -1;
	set->items[set->count] = *config;
	*find_slot(set, config) = (uint32_t)set->count + 1;
	return (ssize_t)set->count++;
}
