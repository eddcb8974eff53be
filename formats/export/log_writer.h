/* Writes the lines of a log or a package. */
#pragma once

#include <zlib.h>

#include "formats/export/export.h"
#include "store/db/walk.h"

struct log_writer {
	gzFile file;
	uint64_t count; /* of lines */
};

int log_writer_open(struct log_writer *writer, int fd, bool is_gzipped, struct error *err);
int log_writer_finish(struct log_writer *writer, struct error *err);
/* Takes a zeroed or a finished one too. */
void log_writer_close(struct log_writer *writer);

int log_writer_add(struct log_writer *writer, const void *line, size_t length, struct error *err);
/* Adds an imported AutoTVM line, as it came. */
int log_writer_add_stored(struct log_writer *writer, struct txn *txn, uint64_t batch,
			  uint64_t number);

/* As walk_table(), but no import or removal comes between two of its reads. */
int export_walk(struct store *store, const struct export *export, const struct walk *walk,
		struct error *err);
