/* Distinct configs, in the order that they were added. */
#pragma once

#include "base/hash_table.h"
#include "task/workload/workload.h"

/* A zeroed set is empty. Adding to it moves the configs. */
struct config_set {
	struct hash_table table;
};

static inline void config_set_free(struct config_set *set)
{
	hash_table_free(&set->table);
}

static inline size_t config_set_count(const struct config_set *set)
{
	return set->table.count;
}

static inline const struct config *config_set_at(const struct config_set *set, size_t position)
{
	return (const struct config *)set->table.items + position;
}

static inline struct config config_set_get(const struct config_set *set, size_t position)
{
	return *config_set_at(set, position);
}

/* Its position, or -1. */
static inline ssize_t config_set_find(const struct config_set *set, const struct config *config)
{
	const struct config *found = hash_table_find(&set->table, config);

	return found ? found - config_set_at(set, 0) : -1;
}

/* Its position, old or new. */
static inline size_t config_set_add(struct config_set *set, const struct config *config)
{
	const struct config *added;

	set->table.key_size = set->table.item_size = sizeof(*config);
	added = hash_table_add(&set->table, config);
	return (size_t)(added - config_set_at(set, 0));
}
