/*
 * A file format. Each is one file in formats/, which defines NAME_format, and one row of the table
 * in formats.c. It sets the members for what it can do, and leaves the rest zero.
 */
#pragma once

#include "formats/export/export.h"
#include "formats/import/import.h"
#include "formats/recordings/json_reader.h"

struct format {
	const char *name;  /* as `export --format` takes it */
	const char *title; /* of a recording's format, in messages, such as "T4 results" */

	/* Tells from the start of a file, decompressed, whether it is meant as this format. */
	bool (*recognise)(const struct text *start);
	/* For another tuner's trials of one kernel. `import` and `replay` do the rest. */
	recording_reader *read;
	/* In place of those two, for such trials in one JSON object. */
	struct json_layout json;
	/* For any other file: writes it to the store, and reports as import_file() does. */
	int (*import)(struct store *store, const struct import *import, json_t **report,
		      struct error *err);
	/* In place of that, where the file's name is part of the data. @file may be NULL. */
	int (*import_named)(struct store *store, const struct import *import, const char *file,
			    json_t **report, struct error *err);
	const char *name_mark; /* a file whose name holds this is meant as this format too */
	/* Each record holds one of these. An upload is refused once 64 MiB of it hold none. */
	const char *record_marks[2];

	int (*export)(struct store *store, const struct export *export, struct error *err);
	bool exports_by_task; /* it keeps to export->task and export->shape */
};
