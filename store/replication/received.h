/*
 * The entries that a member has read in the fleet's log. If the broker loses them, their maker may
 * be gone, or restored from an older backup, so any member that has them can send them again.
 */
#pragma once

#include "store/replication/entries.h"

/* Call it after entries_apply(). Returns 1 if any of them was missing, or else 0. */
int received_note(struct txn *txn, const struct entries *entries);
/* The log has lost messages: each received entry is missing until it is noted again. */
int received_mark_missing(struct txn *txn);
/* 1 between that and received_adopt_missing(), or else 0. */
int received_may_be_missing(struct txn *txn);
/* Makes the missing entries our own, and moves the bookmark's "echoed" before the first. */
int received_adopt_missing(struct txn *txn);
