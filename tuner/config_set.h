/* Distinct configs, in the order that they were added. */
#pragma once

#include "task/workload.h"

/* A zeroed set is empty. Adding to it moves the items. */
struct config_set {
	struct config *items;
	size_t count, capacity;
	uint32_t *table; /* positions plus one, by hash */
	size_t table_size;
};

void config_set_free(struct config_set *set);
/* Its position, or -1. */
ssize_t config_set_find(const struct config_set *set, const struct config *config);
/* Its position, old or new, or -1 if memory ran out. */
ssize_t config_set_add(struct config_set *set, const struct config *config);
