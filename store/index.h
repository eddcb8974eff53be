/* The tables that lead a query to its answer, private to store/. */
#pragma once

#include "core/answer.h"
#include "store/series.h"
#include "store/table.h"

/*
 * The index lists each series under each level that can find it:
 *
 *     family, level, sizes..., setup  ->  series, stamp, shape
 *
 * A family is a task's identity with the dimensions that must match exactly.
 */
struct index_header {
	struct digest series;
	uint64_t stamp; /* higher for a series that was tuned later */
};

struct level {
	enum match match;
	const char *name; /* the model, device, key or kind */
};

#define MAX_LEVELS (TARGET_MAX_KEYS + 3)

/* The levels of @target, in the order that a lookup tries them. Returns their count. */
size_t levels_of(const struct target *target, struct level levels[MAX_LEVELS]);
int index_family(const struct shape *shape, struct digest *out, struct error *err);
struct key index_prefix(const struct digest *family, const struct level *level);
void index_add_sizes(struct key *key, const struct shape *shape);

int setup_put(struct txn *txn, const struct setup *setup, struct digest *id);
int setup_get(struct txn *txn, const void *id, struct setup *out);

/*
 * The ranks hold a series' successes, best first:
 *
 *     series, tier, score, number  ->  definition, config, timing
 */
enum tier {
	TIER_PLAYOFF,
	TIER_TRIAL,
};

struct rank {
	/* The task under which the config was legal. While that is unchanged, it needs no check. */
	struct digest definition;
	const char *config;
	const char *timing;
};

struct key rank_key(const struct digest *series, enum tier tier, double score, uint64_t number);
int rank_put(struct txn *txn, const struct key *key, const struct workload *workload,
	     const struct trial *trial);
int rank_decode(struct txn *txn, const MDB_val *value, struct rank *out);
/* As workload_read_config(), for a rank's config. */
int rank_read_config(struct txn *txn, const struct rank *rank, const struct workload *workload,
		     struct config *out);
