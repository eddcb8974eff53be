/* A store of format 1 has no table of verdicts. Only its trials tell which configs are wrong. */
#pragma once

#include "store/records/stored_trial.h"
#include "store/records/verdict.h"

/* As trial_next(), for the wrong trials only. */
int wrong_trial_next(struct scan *scan, struct stored_trial *out);
/* Stands in for verdict_find() where such a store cannot be upgraded. */
int wrong_trial_find(struct txn *txn, struct scope scope, const struct digest *config);
