/*
 * The ranks hold a series' successes, best first:
 *
 *     series, tier, score, number  ->  definition, config, timing, properties, checksum
 */
#pragma once

#include "protocol/answer.h"
#include "store/db/table.h"
#include "task/workload/workload.h"

enum tier {
	TIER_PLAYOFF,
	TIER_TRIAL,
};

struct rank {
	enum tier tier;
	double score;
	uint64_t number; /* of the trial, or of the line in its batch */
	/* The task under which the config was legal. While that is unchanged, it needs no check. */
	struct digest definition_hash;
	const char *config;
	const char *timing;
	const char *properties; /* under that definition; NULL if they were not kept */
};

#define RANK_KEY_BYTES (sizeof(struct digest) + 1 + 2 * sizeof(uint64_t))

struct key rank_key(const struct digest *series, enum tier tier, double score, uint64_t number);
/* The start of the keys of one tier. */
struct key ranks_prefix(const struct digest *series, enum tier tier);
int rank_put(struct txn *txn, const struct digest *series, const struct rank *rank);
int rank_decode(const struct scan *entry, struct rank *out);
/* Moves a scan of TABLE_RANKS on. 1 with the next rank, or 0. */
int rank_next(struct scan *scan, struct rank *out);
/* As workload_read_config(), for a rank's config. */
int rank_read_config(struct txn *txn, const struct rank *rank, const struct workload *workload,
		     struct config *out);

/* Its config, timing and score, as one object. */
int rank_to_json(struct txn *txn, const struct rank *rank, json_t **out);
/* Stores that form again, without a definition or properties. */
int rank_put_json(struct txn *txn, const struct digest *series, const json_t *json, enum tier tier,
		  uint64_t number);
