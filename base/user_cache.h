/* A small cache on disk that a user's commands share. Any entry may be gone at any time. */
#pragma once

#include <sys/stat.h>

#include "base/text.h"

/* True with the value added to @out. */
bool user_cache_get(const struct text *key, struct text *out);
/* A cache that cannot be written is only slower, so this reports nothing. */
void user_cache_put(const struct text *key, const char *value);

/* Adds what changes whenever the file may have: its inode, size and times. */
void text_add_file_stamp(struct text *text, const struct stat *status);
