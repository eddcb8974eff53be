/* Whole files and directories. */
#pragma once

#include "base/text.h"

/* Appends a file's bytes. One that is missing, unreadable or over @limit is ERR_INPUT. */
int file_read(const char *path, size_t limit, struct text *out, struct error *err);
/* The same for code, as any editor saves it: with LF, no byte-order mark and no UTF-16. */
int file_read_source(const char *path, size_t limit, struct text *out, struct error *err);
/* The same for other text. The result is UTF-8. */
int file_read_text(const char *path, size_t limit, struct text *out, struct error *err);

int file_read_from_start(int fd, struct text *out, struct error *err);

/* A file in @dir that is gone once it is closed. */
int file_create_nameless(const char *dir, int *fd, struct error *err);
/* For paths that the program chooses. Those that users name go through a replacement. */
int file_write(const char *path, const void *bytes, size_t count, struct error *err);
/* Replaces a file in one step, and leaves it untouched if it already holds @content. */
int file_update(const char *path, const struct text *content, struct error *err);

/*
 * A file that takes another's place and mode once whole. A device or a pipe is just written to.
 * What base/overwrite.h protects is refused.
 */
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

/* Returns 0, or -1 with errno set. */
int write_all(int fd, const void *bytes, size_t count);

/* Creates a directory and its parents. */
int directory_create(const char *path, struct error *err);
/* The same, and returns once their names are on disk. */
int directory_create_durably(const char *path, struct error *err);
/* Removes a directory and all in it, as far as it can. */
void directory_remove(const char *path);
/* A new string: @path as seen from the directory that holds the file @neighbour. */
char *path_beside(const char *neighbour, const char *path);
