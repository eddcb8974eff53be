/* Setups. They never change, so those in use are kept parsed. */
#pragma once

#include "store/records/batches.h"
#include "store/records/index.h"

struct machine {
	struct digest id;
	struct setup setup;
	struct target *target;
};

int setup_put(struct txn *txn, const struct setup *setup, struct digest *id);
/* The result lives until the transaction ends. */
int machine_get(struct txn *txn, const void *setup_id, const struct machine **out);

/* An entry of TABLE_INDEX, with what its key leads to. */
struct index_entry {
	struct index_header header;
	const char *shape;
	const struct machine *machine;
	struct batch batch;
};

int index_decode(const struct scan *scan, struct index_entry *out);
