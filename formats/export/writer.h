/* Writes an export's file, plain or gzipped. */
#pragma once

#include <zlib.h>

#include "formats/export/export.h"
#include "store/db/walk.h"

struct writer {
	const struct export *export;
	gzFile file;
	uint64_t count; /* of lines */
};

#define autowriter CLEANUP(writer_close) struct writer

int writer_open(struct writer *writer, const struct export *export, bool is_gzipped,
		struct error *err);
int writer_finish(struct writer *writer, struct error *err);
/* Takes a zeroed or a finished one too. */
void writer_close(struct writer *writer);

int writer_add(struct writer *writer, const struct text *text, struct error *err);
int writer_add_line(struct writer *writer, const void *line, size_t length, struct error *err);
/* Adds an imported AutoTVM line, as it came. */
int writer_add_stored_line(struct writer *writer, struct txn *txn, uint64_t batch, uint64_t number);

/* As walk_table(), but no import or removal comes between two of its reads. */
int export_walk(struct store *store, const struct export *export, const struct walk *walk,
		struct error *err);
