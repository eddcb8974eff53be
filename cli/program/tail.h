/* The end of what a command prints on one stream, however much that is. */
#pragma once

#include "cli/program/figure.h"

#define TAIL_BYTES 8192
#define TAIL_LOG_BYTES 2048

/* Start from { .fd = -1 }. */
struct tail {
	int fd; /* the caller's to close; -1 at the stream's end */
	size_t length;
	bool is_cut;
	char bytes[TAIL_BYTES + 1];
	char log[TAIL_LOG_BYTES + 256];
};

/* Makes a pipe, whose other end is *@writer. */
int tail_open(struct tail *tail, int *writer, struct error *err);
/* Never waits. False if there was nothing to read. */
bool tail_read(struct tail *tail);
/* Reads what an ended command left in the pipe. What follows is for afterwards. */
void tail_drain(struct tail *tail);

/* The last that is not blank. */
const char *tail_last_line(const struct tail *tail);
/* The last number on that line, as figure_read() gives it. */
int tail_figure(const struct tail *tail, struct figure *out, struct error *err);
/* To follow the cause of a failure: the last line, and below it the last few. May be empty. */
const char *tail_for_log(struct tail *tail);
