/* Distinct configs, in the order that they were added. */
#pragma once

#include "base/hash_table.h"
#include "task/workload/workload.h"

/*
 * A zeroed set is empty. It keeps only as many picks of each config as any of them has needed, so
 * its cost follows the task's parameters and not their limit.
 */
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

struct config config_set_get(const struct config_set *set, size_t position);
/* Its position, or -1. */
ssize_t config_set_find(const struct config_set *set, const struct config *config);
/* Its position, old or new. */
size_t config_set_add(struct config_set *set, const struct config *config);
/* As memcmp(), of the configs at two positions. */
int config_set_compare(const struct config_set *set, size_t first, size_t second);
