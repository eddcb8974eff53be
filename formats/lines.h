/* The lines of a file, plain or gzipped, one at a time. */
#pragma once

#include <zlib.h>

#include "base/text.h"

#define MAX_LINE_BYTES ((size_t)1 << 20)

struct lines {
	gzFile file;
	char *buffer;
	size_t start, end;
	uint64_t bytes, max_bytes; /* after decompression */
	uint64_t number;	   /* of the last line, from 1 */
	const char *problem;	   /* with that line, or NULL */
};

/* @fd stays the caller's. */
int lines_open(struct lines *lines, int fd, uint64_t max_bytes, struct error *err);
void lines_close(struct lines *lines);
/* 1 with a line, without space at its ends, that is valid until the next call; 0 at the end. */
int lines_next(struct lines *lines, const char **out, struct error *err);
/*
 * Instead of lines: adds bytes to @text until it has over @enough. A cut gzip stream is no error.
 */
int lines_take_all(struct lines *lines, size_t enough, struct text *text, bool *is_cut,
		   struct error *err);
