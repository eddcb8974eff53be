/* What a job takes over from those before it. */
#pragma once

#include "daemon/jobs/recorder.h"

/* Fills the empty history of a logbook whose series is open, and sets the other trials aside. */
int reuse_trials(struct txn *txn, struct recorder *recorder);
