/* Reads an AutoTVM log or one of our packages into the store: all of it, or after a crash, none. */
#pragma once

#include "base/clock.h"
#include "base/json.h"
#include "store/db/store.h"

#define MAX_PROBLEMS 1000 /* in a report */

struct import {
	int fd;		    /* a regular file, plain or gzipped */
	uint64_t max_bytes; /* after decompression */
	bool strict;	    /* a bad line refuses the file */
	const struct cancel_token *cancel;
	/*
	 * Makes it a package, which is always strict, and replaces its earlier version. It needs
	 * "sha256" and "repository". "name" and "version" must agree with the file's own, if it has
	 * any.
	 */
	json_t *package;
};

/*
 * Gives {"imported", "duplicates", "bad", "problems": [{"line", "message"}]}, and for a package its
 * details and "changed". Records that were imported here before count as duplicates.
 */
int import_file(struct store *store, const struct import *import, json_t **report,
		struct error *err);
