/* A store of format 1 has no table of verdicts. Only its trials tell which configs are wrong. */
#pragma once

#include "store/db/scanner.h"
#include "store/records/stored_trial.h"
#include "store/records/verdict.h"

/* Moves a scan of TABLE_TRIALS on. 1 with the next wrong trial, or 0. */
int wrong_trial_next(struct scan *scan, struct json_scanner *scanner, struct stored_trial *out);
/* Stands in for verdict_find() where such a store cannot be upgraded. */
int wrong_trial_find(struct txn *txn, struct scope scope, const struct digest *config);
