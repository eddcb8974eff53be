/* Reads a file that is plain or gzipped: one line at a time, or all at once. */
#pragma once

#include <zlib.h>

#include "base/text.h"

#define START_BYTES ((size_t)1 << 16)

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

/* Adds the file's bytes to @text until it has over @enough. A cut gzip stream is no error. */
int input_read(int fd, size_t enough, struct text *text, bool *is_cut, struct error *err);
/* Adds at least its first START_BYTES. */
int input_read_start(int fd, struct text *text, struct error *err);

/* ERR_TOO_LARGE if @compressed bytes gave more than any real file does. */
int check_expansion(uint64_t bytes, uint64_t compressed, struct error *err);
