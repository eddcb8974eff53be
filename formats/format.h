/* A file format. Each is one file in formats/, and one row of the table in formats.c. */
#pragma once

#include "formats/export.h"

struct format {
	const char *name; /* as --format takes it */

	/* NULL if the format is not exported. */
	int (*export)(struct store *store, const struct export *export, struct error *err);
	bool exports_by_task; /* it heeds export->task and export->shape */
};
