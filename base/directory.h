/* Creating, syncing and removing directories. */
#pragma once

#include "base/error.h"

/* Creates a directory and its parents. */
int directory_create(const char *path, struct error *err);
/* The same, and returns once their names are on disk. */
int directory_create_durably(const char *path, struct error *err);
/* Returns once the name @path is on disk. */
int directory_sync_entry(const char *path, struct error *err);
/* Removes a directory and all in it, as far as it can. */
void directory_remove(const char *path);
