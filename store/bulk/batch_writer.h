/* Writes records into a batch that is not yet live. */
#pragma once

#include "store/records/record.h"

/* Small enough that a trial's commit, waiting behind one of these, is not held up for long. */
#define RECORDS_PER_COMMIT 5000

struct batch_writer {
	bool is_package; /* which keeps all its records, since it must stand alone */
	uint64_t id;	 /* 0 until something is written */
	uint64_t written, series_count;
};

/* Sets the id and the batch in @info, and starts the batch if this is its first series. */
int batch_open_series(struct txn *txn, struct batch_writer *writer, const struct target *target,
		      struct series_info *info);
/* One commit. It skips what the batch has, and for an import what any earlier import has. */
int batch_write(struct store *store, struct batch_writer *writer, const struct record *records,
		size_t count, struct error *err);
