/* Small JSON documents by name, which the store does not look into. */
#pragma once

#include "base/json.h"
#include "store/db/store.h"

enum document_kind {
	DOCUMENT_MISS,	 /* queries that got less than an exact answer */
	DOCUMENT_SOURCE, /* what each repository last served, and each source's dependencies */
};

/* *@out is NULL if there is none. */
int documents_get(struct txn *txn, enum document_kind kind, const char *name, json_t **out);
/* NULL removes it. */
int documents_put(struct txn *txn, enum document_kind kind, const char *name,
		  const json_t *document);
/* Sets each name's document in @object. */
int documents_all(struct txn *txn, enum document_kind kind, json_t *object);
int documents_count(struct txn *txn, enum document_kind kind, size_t *count);
