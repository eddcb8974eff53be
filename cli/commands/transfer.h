/* What the commands that move records share. */
#pragma once

#include "cli/command.h"

#define TRANSFER_SECONDS (24 * 3600.0)

/* Adds a parameter to a URL, unless @value is NULL. */
void text_add_parameter(struct text *path, const char *name, const char *value);
/* Adds the URL parameter for --minimise or --maximise, if one is given. */
int text_add_goal(struct text *path, const struct invocation *invocation, struct error *err);
/*
 * Adds the URL parameters for --target, and for "TASK DIM=VALUE..." in the first @word_count words.
 */
int text_add_selection(struct text *path, const struct invocation *invocation, size_t word_count,
		       struct error *err);
/* Writes the records so selected to @fd, under the invocation's --name. @version may be NULL. */
int transfer_export(struct invocation *invocation, size_t word_count, const char *format,
		    const char *version, int fd, struct error *err);
/* Opens @file, or for "-" standard input. The caller closes *@fd, even after a failure. */
int transfer_open(const char *file, int *fd, struct error *err);
/* Posts what @fd holds to @path. An error names @file. */
int transfer_upload(struct invocation *invocation, const struct text *path, const char *file,
		    int fd, json_t **reply, struct error *err);
