/* The files that no output may replace: a store's, and the inputs of the command that writes. */
#pragma once

#include "base/error.h"

/* Turns overwrite_forbid() on. Only commands do: in a daemon the list would grow without end. */
void overwrite_track_inputs(void);
/* Notes an input, under all of its names. Call it on the main thread. */
void overwrite_forbid(const char *path);

/* ERR_INPUT if @path leads to such a file. Only a backup may replace a backup. */
int overwrite_check(const char *path, bool is_backup, struct error *err);
