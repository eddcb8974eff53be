/* Setups. They never change, so those in use are kept parsed. */
#pragma once

#include "protocol/trial.h"
#include "store/db/store.h"
#include "task/target/gpu.h"

/* The conditions of a measurement. */
struct setup {
	const char *target;
	const char *compiler;
	const char *driver;
	const char *method;
	enum cache_mode cache;
	struct digest source;
};

/* A stored setup, with its target parsed. */
struct machine {
	struct digest id;
	struct setup setup;
	struct target *target;
	struct gpu gpu;
};

int setup_put(struct txn *txn, const struct setup *setup, struct digest *id);
/* The result lives until the transaction ends. */
int machine_get(struct txn *txn, const void *setup_id, const struct machine **out);
