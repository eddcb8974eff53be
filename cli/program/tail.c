#include "cli/program/tail.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>

#define CHUNK_BYTES 65536
/* More than a pipe holds. A process that left the command's group could go on writing for good. */
#define MAX_DRAINED_CHUNKS 64

int tail_open(struct tail *tail, int *writer, struct error *err)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return fail_errno(err, "cannot make a pipe for the command");
	tail->fd = ends[0];
	*writer = ends[1];
	fcntl(tail->fd, F_SETFL, O_NONBLOCK);
	return 0;
}

bool tail_read(struct tail *tail)
{
	char chunk[CHUNK_BYTES];
	ssize_t count = tail->fd < 0 ? -1 : read(tail->fd, chunk, sizeof(chunk));
	size_t added, kept;

	if (count == 0)
		close_descriptor(&tail->fd);
	if (count <= 0)
		return false;
	added = MIN((size_t)count, TAIL_BYTES);
	kept = MIN(tail->length, TAIL_BYTES - added);
	tail->is_cut |= kept + added < tail->length + (size_t)count;
	memmove(tail->bytes, tail->bytes + tail->length - kept, kept);
	memcpy(tail->bytes + kept, chunk + count - added, added);
	tail->length = kept + added;
	return true;
}

void tail_drain(struct tail *tail)
{
	for (int chunks = 0; chunks < MAX_DRAINED_CHUNKS && tail_read(tail);)
		chunks++;
	for (size_t i = 0; i < tail->length; i++)
		if (tail->bytes[i] == '\0' || tail->bytes[i] == '\r')
			tail->bytes[i] = tail->bytes[i] ? '\n' : ' ';
	while (tail->length > 0 && isspace((unsigned char)tail->bytes[tail->length - 1]))
		tail->length--;
	tail->bytes[tail->length] = '\0';
}

const char *tail_last_line(const struct tail *tail)
{
	const char *end_of_previous = strrchr(tail->bytes, '\n');

	return end_of_previous ? end_of_previous + 1 : tail->bytes;
}

int tail_figure(const struct tail *tail, struct figure *out, struct error *err)
{
	const char *line = tail_last_line(tail);

	return figure_read(line, tail->is_cut && line == tail->bytes, out, err);
}

const char *tail_for_log(struct tail *tail)
{
	const char *last = tail_last_line(tail);

	if (tail->length == 0)
		return "";
	snprintf(tail->log, sizeof(tail->log), ": %.200s\n%.*s", last, TAIL_LOG_BYTES,
		 tail->bytes + tail->length - MIN(tail->length, TAIL_LOG_BYTES));
	return tail->log;
}
