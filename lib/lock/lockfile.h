/*
 * A lock file: answers frozen in sorted lines of KEY, a tab, and JSON. A line is parsed only when
 * it is asked for, so a large file does not slow a build down.
 */
#pragma once

#include "lib/ask.h"

#define DEFAULT_LOCK_FILE "autotune.lock"
#define LOCK_FILE_VARIABLE "AUTOTUNE_LOCK"

struct lockfile {
	const char *path;
	json_t *lines; /* key to the JSON's text */
};

void lockfile_free(struct lockfile *lock);
#define autolockfile CLEANUP(lockfile_free) struct lockfile

/* Keeps others from updating the file until the descriptor that it returns is closed. */
int lockfile_hold(const char *path, struct error *err);
/* A file that does not exist is empty. */
int lockfile_read(struct lockfile *lock, const char *path, struct error *err);
int lockfile_write(const struct lockfile *lock, struct error *err);
/* *@entry is NULL if there is none. */
int lockfile_get(const struct lockfile *lock, const char *key, json_t **entry, struct error *err);
int lockfile_put(struct lockfile *lock, const char *key, const json_t *entry, struct error *err);
