/*
 * The table of trials. Of a config's trials only the last has a rank, not counting timeouts.
 *
 *     series, config's digest, number  ->  the trial, as JSON
 */
#pragma once

#include "store/records/ranks.h"
#include "store/records/stored_trial.h"

#define TRIAL_NUMBER_OFFSET (2 * sizeof(struct digest))
#define TRIAL_KEY_BYTES (TRIAL_NUMBER_OFFSET + sizeof(uint64_t))

/* The start of the keys of a config's trials. */
struct key config_key(const struct digest *series, const json_t *config);

int trial_put(struct txn *txn, const struct key *key, const struct stored_trial *trial);
int trial_decode(struct txn *txn, const MDB_val *value, struct stored_trial *out);
/* Moves a scan of TABLE_TRIALS on. 1 with the next trial in place of what @out held, or 0. */
int trial_next(struct scan *scan, struct stored_trial *out);
/* For an entry of TABLE_RANKS. Of a package's series, the ranks are all that is known. */
int trial_decode_rank(const struct scan *entry, struct stored_trial *out);

/* Visits the latest trial of each config, in no useful order. Returns 1 if there was one. */
int trials_each_latest(struct txn *txn, const struct digest *series, trial_visitor *visit,
		       void *context);
/* Visits the ranks of one tier as trials, best first. */
int trials_each_ranked(struct txn *txn, const struct digest *series, enum tier tier,
		       trial_visitor *visit, void *context);
/* 1 if no later trial of its config takes the rank, or else 0. */
int trial_is_latest(struct txn *txn, const struct key *trial);

/* Deletes the ranks of the trials whose keys start so. Returns 1 if there were any. */
int config_unrank(struct txn *txn, const struct digest *series, const struct key *config);
/* 1 with how it last failed, or 0. A timeout counts only where nothing else is known. */
int config_get_failure(struct txn *txn, const struct digest *series, const json_t *config,
		       enum trial_status *out);
/* 1 if the config has last failed for another cause than a lack of time, or else 0. */
int config_has_failed(struct txn *txn, const struct digest *series, const json_t *config);
