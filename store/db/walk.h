/* Goes through a table in many short reads. */
#pragma once

#include "base/cancel.h"
#include "store/db/table.h"

/* A long read would hold back old pages, and a growing map. */
#define ENTRIES_PER_READ 200

struct walk {
	enum table table;
	const struct key *prefix; /* may be NULL */
	/* Runs inside a read. A result above zero ends that read; the walk goes on in another. */
	int (*visit)(const struct scan *entry, void *context);
	void *context;
};

int walk_table(struct store *store, const struct walk *walk, const struct cancel_token *cancel,
	       struct error *err);
