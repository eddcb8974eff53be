/* Calls to the engine that send a file, fetch one or read the whole store, and may take hours. */
#pragma once

#include "cli/invocation.h"

int long_call(struct invocation *invocation, const char *method, const char *path, json_t **reply,
	      struct error *err);
/* Writes the body of the reply to @fd. */
int download(struct invocation *invocation, const char *path, int fd, struct error *err);

/* Opens @file, or for "-" standard input. The caller closes *@fd, even after a failure. */
int upload_open(const char *file, int *fd, struct error *err);
/* Posts what @fd holds to @path. An error names @file. */
int upload(struct invocation *invocation, const struct text *path, const char *file, int fd,
	   json_t **reply, struct error *err);
/* Both steps. The reply gains the file's name as "file". */
int upload_file(struct invocation *invocation, const struct text *path, const char *file,
		json_t **reply, struct error *err);
