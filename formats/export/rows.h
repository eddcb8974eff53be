/* The trials of an export, one at a time, for formats that are tables. */
#pragma once

#include "formats/export/export.h"
#include "store/records/stored_trial.h"

struct row {
	json_t *series; /* from series_view_to_json() */
	const struct stored_trial *trial;
	const char *timestamp; /* as in RFC 3339, or NULL */
	size_t playoff_place;  /* from 1, or 0 if it has none */
	bool is_only_series;   /* of the whole export */
};

typedef int row_writer(const struct row *row, void *context, struct error *err);

/* AutoTVM's lines come first. A filter that finds nothing is an error; an empty store is not. */
int export_rows(struct store *store, const struct export *export, row_writer *write, void *context,
		struct error *err);
