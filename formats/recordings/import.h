/* Reads a recording into the store: all of it, or after a crash, none. */
#pragma once

#include "formats/import/import.h"
#include "formats/recordings/builder.h"

/*
 * Its task is stored for @owner, or widened. The report is as import_file()'s, with "record" for
 * "line". It adds the "task", "shape" and "target" to ask for, and counts the file's successes as
 * "usable" or, if a user's own task of that name rules them out, "unusable".
 */
int import_recording(struct store *store, const struct import *import, recording_reader *read,
		     const struct recording_hints *hints, uint32_t owner, json_t **report,
		     struct error *err);
