/* What T4 and CSV share: the selected trials, one at a time. */
#pragma once

#include <stdio.h>

#include "formats/export.h"

struct row {
	json_t *series; /* as surveyed_to_json() gives it */
	/*
	 * As survey_trials() gives it, with a "timestamp" and its "place" in the play-off, if any.
	 */
	json_t *trial;
	bool is_only_series; /* of the whole export */
};

typedef int row_writer(const struct row *row, void *context, struct error *err);

/* AutoTVM's lines come first. A selection that finds nothing is an error; an empty store is not. */
int export_rows(struct store *store, const struct export *export, row_writer *write, void *context,
		struct error *err);

/* A buffered stream over a copy of @fd. */
int stream_open(int fd, FILE **out, struct error *err);
int stream_write(FILE *stream, const struct text *text, struct error *err);
/* Reports any earlier failure to write, too. */
int stream_flush(FILE *stream, struct error *err);

static inline void stream_close(FILE **stream)
{
	if (*stream)
		fclose(*stream);
}
