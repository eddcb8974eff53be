/*
 * The table of play-offs. Each is a race between a series' best configs.
 *
 *     series, number  ->  the play-off, as JSON
 */
#pragma once

#include "store/db/store.h"
#include "store/records/stored_trial.h"

struct playoff {
	struct stored_trial *places; /* from first place down */
	size_t count, capacity;
	uint64_t job;
	int64_t time;
	/*
	 * In a fleet, the ranks that resulted, each from rank_to_json(). Other members copy them,
	 * so the result does not depend on what else they knew at the time. Otherwise NULL.
	 */
	json_t *ranks;
};

#define autoplayoff CLEANUP(playoff_free) struct playoff

/* Takes a zeroed one too. */
void playoff_free(struct playoff *playoff);
/* A zeroed last place, to fill in. */
struct stored_trial *playoff_add_place(struct playoff *playoff);

int playoff_put(struct txn *txn, const struct digest *series, uint64_t number,
		const struct playoff *playoff);
/* These fill a zeroed one, which is to be freed even after an error. */
int playoff_decode(struct txn *txn, const MDB_val *value, struct playoff *out);
/* The series' latest. A package has no such record, so its places are read from the ranks. */
int playoff_get(struct txn *txn, const struct digest *series, struct playoff *out);

/* Sets playoff->ranks to the series' present ranks in the play-off tier. */
int playoff_copy_ranks(struct txn *txn, const struct digest *series, struct playoff *playoff);
/* 1 if the latest trial of a config in playoff->ranks has failed, or else 0. */
int playoff_has_failure(struct txn *txn, const struct digest *series,
			const struct playoff *playoff);
/* In a fleet: resets that tier to the latest play-off's ranks, less the failed configs. */
int playoff_restore_ranks(struct txn *txn, const struct digest *series);
