#include "formats/import/input.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>

#include "base/memory.h"

#define MAX_LINE_BYTES ((size_t)1 << 20)
#define BUFFER_BYTES (2 * MAX_LINE_BYTES)

/* Real logs and recordings shrink some tens of times, and one repeated line about a thousand. */
#define MAX_EXPANSION 250
#define EXPANSION_FREE_BYTES ((uint64_t)16 << 20)

int lines_open(struct lines *lines, int fd, uint64_t max_bytes, struct error *err)
{
	autoclose int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);

	*lines = (struct lines){ .buffer = xmalloc(BUFFER_BYTES + 1), .max_bytes = max_bytes };
	if (copy < 0 || lseek(copy, 0, SEEK_SET) < 0 || !(lines->file = gzdopen(copy, "rb")))
		return fail_errno(err, "cannot read the file");
	steal_descriptor(&copy);
	return 0;
}

void lines_close(struct lines *lines)
{
	if (lines->file)
		gzclose(lines->file);
	free(lines->buffer);
}

int check_expansion(uint64_t bytes, uint64_t compressed, struct error *err)
{
	if (bytes <= EXPANSION_FREE_BYTES || bytes / MAX_EXPANSION <= compressed)
		return 0;
	return fail(err, ERR_TOO_LARGE,
		    "it is too large when decompressed: over %d times its size; "
		    "if that is right, decompress it first",
		    MAX_EXPANSION);
}

/* Returns how many bytes came. Without @is_cut, a cut gzip stream is an error. */
static int refill(struct lines *lines, bool *is_cut, struct error *err)
{
	int count, code;

	memmove(lines->buffer, lines->buffer + lines->start, lines->end - lines->start);
	lines->end -= lines->start;
	lines->start = 0;
	count = gzread(lines->file, lines->buffer + lines->end,
		       (unsigned)(BUFFER_BYTES - lines->end));
	gzerror(lines->file, &code);
	if (code == Z_ERRNO)
		return fail_errno(err, "cannot read the file");
	if (is_cut && count >= 0 && code == Z_BUF_ERROR)
		*is_cut = true;
	else if (count < 0 || code != Z_OK)
		return fail_input(err, "its gzip stream is %s",
				  code == Z_BUF_ERROR ? "cut short" : "damaged");
	lines->bytes += (uint64_t)count;
	lines->end += (size_t)count;
	if (lines->bytes > lines->max_bytes)
		return fail(err, ERR_TOO_LARGE,
			    "it is too large when decompressed: over %" PRIu64 " MiB",
			    lines->max_bytes >> 20);
	return check_expansion(lines->bytes, (uint64_t)gzoffset(lines->file), err) < 0
		       ? failure(err)
		       : count;
}

static int refuse_utf16(const char *start, size_t length, struct error *err)
{
	if (length >= 2 && (memcmp(start, "\xff\xfe", 2) == 0 || memcmp(start, "\xfe\xff", 2) == 0))
		return fail_input(err, "it is UTF-16; convert it with `iconv -f UTF-16 -t UTF-8`");
	return 0;
}

static int finish_line(struct lines *lines, char *line, size_t length, const char **out,
		       struct error *err)
{
	if (++lines->number == 1 && refuse_utf16(line, length, err) < 0)
		return failure(err);
	while (length > 0 && isspace((unsigned char)line[length - 1]))
		length--;
	line[length] = '\0';
	if (!lines->problem && (strlen(line) != length || !is_utf8(line)))
		lines->problem = "it is not UTF-8 text";
	/* Files that were joined have a byte-order mark in the middle, too. */
	line += after_prefix(line, UTF8_BOM) ? strlen(UTF8_BOM) : 0;
	*out = line + strspn(line, " \t");
	return 1;
}

int lines_next(struct lines *lines, const char **out, struct error *err)
{
	char *line, *end;
	int count = 1;

	lines->problem = NULL;
	while (!(end = memchr(lines->buffer + lines->start, '\n', lines->end - lines->start)) &&
	       count > 0) {
		if (lines->end - lines->start > MAX_LINE_BYTES) {
			lines->problem = "it is longer than 1 MiB";
			lines->start = lines->end;
		}
		count = refill(lines, NULL, err);
	}
	if (count < 0 || (!end && lines->start == lines->end && !lines->problem))
		return count;
	line = lines->buffer + lines->start;
	end = end ? end : lines->buffer + lines->end;
	lines->start = MIN((size_t)(end - lines->buffer) + 1, lines->end);
	return finish_line(lines, line, (size_t)(end - line), out, err);
}

int input_read(int fd, size_t enough, struct text *text, bool *is_cut, struct error *err)
{
	CLEANUP(lines_close) struct lines lines = { 0 };
	int count = lines_open(&lines, fd, UINT64_MAX, err);

	while (count >= 0 && text->length <= enough && (count = refill(&lines, is_cut, err)) > 0) {
		text_add_bytes(text, lines.buffer, lines.end);
		lines.start = lines.end;
	}
	return count < 0 ? count : refuse_utf16(text_string(text), text->length, err);
}

int input_read_start(int fd, struct text *text, struct error *err)
{
	bool is_cut;

	return input_read(fd, START_BYTES, text, &is_cut, err);
}
