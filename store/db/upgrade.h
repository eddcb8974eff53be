/* Stores of format 1, which have no table of verdicts. */
#pragma once

#include "store/records/verdicts.h"

/* Stands in for verdict_find() where the store cannot be written. */
int find_wrong_trial(struct txn *txn, struct scope scope, const struct digest *config);
