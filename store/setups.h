/* Setups, private to store/. They never change, so each is read, and its target parsed, once. */
#pragma once

#include "store/series.h"
#include "store/table.h"

struct machine {
	struct digest id;
	struct setup setup; /* its strings are in the target's arena */
	struct target *target;
	struct machine *next;
};

int setup_put(struct txn *txn, const struct setup *setup, struct digest *id);
/* The result lives until the store is closed. */
int machine_get(struct txn *txn, const void *setup_id, const struct machine **out);
void machines_free(struct store *store);
