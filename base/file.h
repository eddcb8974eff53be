/* Reading and writing whole files. */
#pragma once

#include "base/text.h"

/* Appends a file's bytes. One that is missing, unreadable or over @limit is ERR_INPUT. */
int file_read(const char *path, size_t limit, struct text *out, struct error *err);
/*
 * The same for text: line ends become LF, a UTF-8 byte-order mark is dropped, and all other bytes
 * stay as they are. A NUL byte is ERR_INPUT.
 */
int file_read_text(const char *path, size_t limit, struct text *out, struct error *err);
/* Appends all that is in an open file, wherever its offset is. */
int file_read_from_start(int fd, struct text *out, struct error *err);

/* A file in @dir that is gone once it is closed. */
int file_create_nameless(const char *dir, int *fd, struct error *err);
/* For paths that the program chooses. Those that users name go through a replacement. */
int file_write(const char *path, const void *bytes, size_t count, struct error *err);
/* Replaces a file in one step, and leaves it untouched if it already holds @content. */
int file_update(const char *path, const struct text *content, struct error *err);

/* Returns 0, or -1 with errno set. */
int write_all(int fd, const void *bytes, size_t count);
