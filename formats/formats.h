/* The table of file formats, and what goes through it. */
#pragma once

#include "formats/format.h"
#include "formats/logs/import.h"

/* The format called @name, which may be NULL. ERR_INPUT unless it can write @export. */
int formats_find_export(const char *name, const struct export *export, const struct format **out,
			struct error *err);

/* Imports a file of any format. A task that is made from it is stored for @owner. */
int formats_import(struct store *store, const struct import *import,
		   const struct recording_hints *hints, uint32_t owner, json_t **report,
		   struct error *err);

/*
 * Reads what another tuner measured, from a regular file, plain or gzipped. ERR_INPUT says why it
 * is no recording, and ERR_TOO_LARGE which limit it is over. On failure *@out is left alone.
 */
int formats_read_recording(int fd, const struct recording_hints *hints, struct recording *out,
			   struct error *err);

/* False if @text can hold no record of any recording's format, or else of any other format. */
bool formats_may_hold_record(const void *text, size_t size, bool of_recording);
