/* Brings a store of format 1, which has no table of verdicts, to the present format. */
#pragma once

#include "store/db/store.h"

/* As a change for a write: adds the table, and the verdicts that the trials imply. */
int upgrade_tables(struct txn *txn, void *context);
