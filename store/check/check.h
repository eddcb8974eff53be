/* Finds damage in a store or a backup, and changes neither. Faults are findings, not errors. */
#pragma once

#include "base/cancel.h"
#include "store/db/findings.h"
#include "store/db/store.h"

/* Every page is sound, every record decodes, and the tables agree. Writers go on meanwhile. */
int check_store(struct store *store, const struct cancel_token *cancel, struct findings *out,
		struct error *err);
/* The same for a backup, or for the directory of a store, whose writers wait meanwhile. */
int check_path(const char *path, struct findings *out, struct error *err);
/* Only the pages and the records, of a file that the caller keeps writers out of. */
int check_before_use(const char *path, struct findings *out, struct error *err);
