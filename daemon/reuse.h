/* What a job takes over from those before it. */
#pragma once

#include "daemon/logbook.h"

/* Fills the empty history of a logbook whose series is open, and sets the other trials aside. */
int reuse_trials(struct txn *txn, struct logbook *logbook);
