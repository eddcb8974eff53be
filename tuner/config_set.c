#include "tuner/config_set.h"

#define NARROWEST_KEY 8

static bool fits_key(const struct config *config, size_t key_size)
{
	static const struct config zeros;

	return memcmp((const char *)config + key_size, &zeros, sizeof(zeros) - key_size) == 0;
}

static size_t position_of(const struct config_set *set, const char *key)
{
	return (size_t)(key - (const char *)set->table.items) / set->table.key_size;
}

static const char *key_at(const struct config_set *set, size_t position)
{
	return (const char *)set->table.items + position * set->table.key_size;
}

struct config config_set_get(const struct config_set *set, size_t position)
{
	struct config config = { 0 };

	memcpy(&config, key_at(set, position), set->table.key_size);
	return config;
}

ssize_t config_set_find(const struct config_set *set, const struct config *config)
{
	const char *key = hash_table_find(&set->table, config);

	return key && fits_key(config, set->table.key_size) ? (ssize_t)position_of(set, key) : -1;
}

static void widen(struct config_set *set)
{
	size_t key_size = MIN(MAX(2 * set->table.key_size, NARROWEST_KEY), sizeof(struct config));
	struct hash_table wider = { .key_size = key_size, .item_size = key_size };

	for (size_t i = 0; i < config_set_count(set); i++) {
		const struct config config = config_set_get(set, i);

		hash_table_add(&wider, &config);
	}
	config_set_free(set);
	set->table = wider;
}

size_t config_set_add(struct config_set *set, const struct config *config)
{
	while (set->table.key_size == 0 || !fits_key(config, set->table.key_size))
		widen(set);
	return position_of(set, hash_table_add(&set->table, config));
}

int config_set_compare(const struct config_set *set, size_t first, size_t second)
{
	return memcmp(key_at(set, first), key_at(set, second), set->table.key_size);
}
