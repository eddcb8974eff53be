/* Small JSON documents by name, which the store does not look into. */
#pragma once

#include "base/json.h"
#include "store/db/store.h"

enum shelf {
	SHELF_MISSES,  /* queries that got less than an exact answer */
	SHELF_SOURCES, /* what each repository last served, and each source's dependencies */
};

/* *@out is NULL if there is none. */
int notes_get(struct txn *txn, enum shelf shelf, const char *name, json_t **out);
/* NULL removes it. */
int notes_put(struct txn *txn, enum shelf shelf, const char *name, const json_t *note);
/* Sets each name's note in @object. */
int notes_all(struct txn *txn, enum shelf shelf, json_t *object);
int notes_count(struct txn *txn, enum shelf shelf, size_t *count);
