/* Stores of format 1, which have no table of verdicts. Private to store/. */
#pragma once

#include "store/records/verdicts.h"

/* For store_write(): adds the missing tables, and the verdicts that the trials imply. */
int upgrade_tables(struct txn *txn, void *context);
/* Stands in for verdict_find() where the store cannot be written. */
int find_wrong_trial(struct txn *txn, struct scope scope, const struct digest *config);
