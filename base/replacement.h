/*
 * A new file that replaces another in one step once it is complete, and keeps its mode. A device or
 * a pipe is written to directly. A path that base/overwrite.h protects is refused.
 */
#pragma once

#include "base/error.h"

struct replacement {
	int fd;
	char *path, *temporary;
	bool is_backup; /* it may replace another, and only its owner can read it */
};

/* Start from { .fd = -1 }. */
int replacement_open(struct replacement *replacement, const char *path, struct error *err);
int replacement_commit(struct replacement *replacement, struct error *err);
/* Returns once the content and the name are on disk. Not for a device or a pipe. */
int replacement_commit_durably(struct replacement *replacement, struct error *err);
void replacement_discard(struct replacement *replacement);
#define autoreplacement CLEANUP(replacement_discard) struct replacement

/* True for what exists and is no regular file. */
bool is_special_file(const char *path);
