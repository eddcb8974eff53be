/*
 * What a store in a fleet has sent to the other members or received from them, in order. The
 * journal only points at records, and is kept, so all of it can be sent again.
 */
#pragma once

#include "store/db/table.h"

/*
 * An entry's number is a logical clock: one tick past the highest that the store has seen. So all
 * members agree on which of two entries is the later, whatever their wall clocks say. The bits
 * below the tick are random, which keeps apart the entries of two members, and those that a
 * restored store makes from those that it has forgotten.
 */
#define TAG_BITS 20

enum entry_kind {
	ENTRY_OPENING, /* of a series, by a job */
	ENTRY_TRIAL,
	ENTRY_PLAYOFF,
	ENTRY_TASK,
	ENTRY_WITHDRAWAL, /* of an outbound job */
	ENTRY_VERDICT,
	ENTRY_KIND_COUNT,
};

enum entry_origin {
	ORIGIN_OWN,	 /* this member is to send it */
	ORIGIN_RECEIVED, /* it came from the log */
	ORIGIN_MISSING,	 /* from a log that has since lost messages */
};

extern const char *const entry_kind_names[ENTRY_KIND_COUNT];

/* 1 or 0. It is on while the store is a member of a fleet. */
int journal_is_on(struct txn *txn);
int journal_set_on(struct txn *txn, bool is_on);

/* @subject is the record's key, without any number at its end. */
int journal_add(struct txn *txn, enum entry_kind kind, const struct key *subject, uint64_t *number);
int journal_put(struct txn *txn, uint64_t number, enum entry_kind kind, enum entry_origin origin,
		const struct key *subject);
/* Keeps the numbers to come above another member's. */
int journal_advance_clock(struct txn *txn, uint64_t number);
int journal_decode(const struct scan *entry, enum entry_kind *kind, struct key *subject);
enum entry_origin journal_origin(const MDB_val *entry);
