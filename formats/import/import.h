/* A file to import, in any format. */
#pragma once

#include "base/cancel.h"
#include "base/json.h"
#include "store/db/store.h"

#define MAX_PROBLEMS 1000 /* in a report */
#define MAX_RECORDING_MEBIBYTES 512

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
