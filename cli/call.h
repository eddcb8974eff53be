/* Calls to the engine that need more than invocation_call(): a query string, a file or hours. */
#pragma once

#include "cli/invocation.h"

/* Adds a parameter to a URL, unless @value is NULL. */
void text_add_parameter(struct text *path, const char *name, const char *value);
/* Adds one of the same name for each of the OPTIONS() that was given. */
void text_add_parameters(struct text *path, const struct invocation *invocation,
			 const struct option_spec *const *options);
/* Adds the parameters for --target, and for the words "TASK DIM=VALUE...". */
int text_add_series_filter(struct text *path, const struct invocation *invocation,
			   struct error *err);

/* This call and those below wait up to a day. */
int long_call(struct invocation *invocation, const char *method, const char *path, json_t **reply,
	      struct error *err);
/* Writes the body of the reply to @fd. */
int download(struct invocation *invocation, const char *path, int fd, struct error *err);

/* Opens @file, or for "-" standard input. The caller closes *@fd, even after a failure. */
int upload_open(const char *file, int *fd, struct error *err);
/* Posts what @fd holds to @path. An error names @file. */
int upload(struct invocation *invocation, const char *path, const char *file, int fd,
	   json_t **reply, struct error *err);
/* Both steps. The reply gains the file's name as "file". */
int upload_file(struct invocation *invocation, const char *path, const char *file, json_t **reply,
		struct error *err);
