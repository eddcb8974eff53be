/* What a job takes over from those before it. */
#pragma once

#include "daemon/jobs/tuning/recorder.h"

/* Fills the empty history of a recorder whose series is open, and sets the other trials aside. */
int reuse_trials(struct txn *txn, struct recorder *recorder);
