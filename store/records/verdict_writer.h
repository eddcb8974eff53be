/* Stores verdicts. The order in which they come makes no difference. */
#pragma once

#include "store/records/stored_trial.h"
#include "store/records/verdict.h"

/* For one from an import, a package or the fleet. Returns 1 if it adds anything, or else 0. */
int verdict_put(struct txn *txn, json_t *verdict, uint64_t batch);
/* For one that this store has found. The fleet gets it if @is_shared. */
int verdict_add(struct txn *txn, const struct verdict *verdict, bool is_shared);
/* Adds any verdict that a trial or a play-off's place implies. */
int verdict_add_implied(struct txn *txn, const struct digest *series,
			const struct stored_trial *trial, bool is_shared);
/* On joining a fleet: adds the verdicts to the journal, if any were made outside one. */
int verdicts_share_backlog(struct txn *txn);
