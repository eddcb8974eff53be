/* Where files are. An installation can be moved, and the build tree works as it stands. */
#pragma once

#include "base/error.h"

#define SYSTEM_SOCKET "/run/autotuned.socket"

enum own_file {
	OWN_DAEMON,
	OWN_WORKER,
	OWN_FETCHER,
	OWN_RUNNER,
	OWN_TASKS,
};

/* $TMPDIR, or the usual directory. */
const char *path_of_temporaries(void);

/* A new string: @path as seen from the directory that holds the file @neighbour. */
char *path_beside(const char *neighbour, const char *path);

/* These give new strings. */
int path_of_own(enum own_file file, char **out, struct error *err);
int path_of_user_store(char **out, struct error *err);
