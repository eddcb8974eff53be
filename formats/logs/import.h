/* Reads an AutoTVM log or one of our packages into the store: all of it, or after a crash, none. */
#pragma once

#include "formats/import/import.h"

/*
 * Gives {"imported", "duplicates", "bad", "problems": [{"line", "message"}]}, and for a package its
 * details and "changed". Records that were imported here before count as duplicates.
 */
int import_file(struct store *store, const struct import *import, json_t **report,
		struct error *err);
