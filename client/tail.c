#include "client/tail.h"

#include <ctype.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>

#include "core/text.h"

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

static bool is_word_part(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == '.';
}

/* Steps over a terminal's code for a colour, such as "\033[0m", whose digits are no figure. */
static const char *after_colour(const char *at)
{
	at += 2 + strspn(at + 2, "0123456789;");
	return *at ? at + 1 : at;
}

static size_t count_digits(const char *at)
{
	return strspn(at, "0123456789");
}

/*
 * Also takes commas between thousands. NaN for "0m1.5s" or "1:23", of which any part would mislead.
 */
static double read_figure(const char *at, char **end)
{
	const char *digits = at + (*at == '-' || *at == '+'), *rest = digits + count_digits(digits);
	bool may_group = rest > digits && rest - digits <= 3 && *digits != '0';
	double number = read_real(at, end);
	autotext plain = { 0 };

	text_add_bytes(&plain, at, (size_t)(rest - at));
	for (; may_group && *rest == ',' && count_digits(rest + 1) == 3; rest += 4)
		text_add_bytes(&plain, rest + 1, 3);
	if (rest > *end && *end > at) {
		size_t fraction = *rest == '.' ? 1 + count_digits(rest + 1) : 0;

		text_add_bytes(&plain, rest, fraction);
		number = plain.failed ? NAN : read_real(text_string(&plain), end);
		*end = (char *)rest + fraction;
	}
	while (*end > at && **end && strchr(":hm", **end) && count_digits(*end + 1) > 0) {
		read_real(*end + 1, end);
		number = NAN;
	}
	return number;
}

/* "12ms" has a number and "fp32" has none. Nor has "info", though it starts like infinity. */
bool tail_figure(const struct tail *tail, double *out)
{
	const char *at = tail_last_line(tail);
	bool is_in_word = tail->is_cut && at == tail->bytes;

	for (*out = NAN; *at;) {
		char *end = NULL;
		double number =
			is_in_word || isspace((unsigned char)*at) ? 0 : read_figure(at, &end);

		if (end && end > at &&
		    (isdigit((unsigned char)end[-1]) || isfinite(number) ||
		     !isalpha((unsigned char)*end))) {
			*out = number;
			at = end;
			is_in_word = true;
		} else if (after_prefix(at, "\033[")) {
			at = after_colour(at);
			is_in_word = false;
		} else {
			is_in_word = is_word_part(*at++);
		}
	}
	return isfinite(*out);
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
