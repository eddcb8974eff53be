/* Buffered output. Closing a stream ignores errors, so flush it first. */
#pragma once

#include <stdio.h>

#include "base/text.h"

/* A buffered stream over a copy of @fd. */
int stream_open(int fd, FILE **out, struct error *err);
int stream_write(FILE *stream, const struct text *text, struct error *err);
/* Reports any earlier failure to write, too. */
int stream_flush(FILE *stream, struct error *err);

static inline void stream_close(FILE **stream)
{
	if (*stream)
		fclose(*stream);
}
