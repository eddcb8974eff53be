/* A hash table by name. Its items start with a struct digest, which stands for the name. */
#pragma once

#include "base/digest.h"
#include "base/hash_table.h"

#define NAME_TABLE(item) HASH_TABLE(struct digest, item)
#define autotable CLEANUP(hash_table_free) struct hash_table

static inline void *name_find(const struct hash_table *table, const char *name)
{
	const struct digest key = digest_of(name, strlen(name));

	return hash_table_find(table, &key);
}

static inline void *name_add(struct hash_table *table, const char *name)
{
	const struct digest key = digest_of(name, strlen(name));

	return hash_table_add(table, &key);
}
