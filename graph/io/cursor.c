/* The tokens that literals, JSON files and npy headers have in common. */
#include <stdio.h>

#include "graph/io/formats.h"

struct excerpt excerpt(const char *text, size_t length)
{
	struct excerpt out;
	size_t kept = MIN(length, sizeof(out.string) - sizeof("..."));

	snprintf(out.string, sizeof(out.string), "%.*s%s", (int)kept, text,
		 kept < length ? "..." : "");
	make_printable(out.string);
	return out;
}

char cursor_peek(struct cursor *cursor)
{
	cursor->at += strspn(cursor->at, BLANKS);
	return *cursor->at;
}

bool cursor_take(struct cursor *cursor, char mark)
{
	if (cursor_peek(cursor) != mark)
		return false;
	cursor->at++;
	return true;
}

void cursor_locate(const struct cursor *cursor, struct error *err)
{
	const char *line_start = cursor->start;
	size_t line = 1;

	for (const char *at = cursor->start; at < cursor->at; at++) {
		if (*at == '\n') {
			line_start = at + 1;
			line++;
		}
	}
	error_prefix(err, "line %zu, column %td", line, cursor->at - line_start + 1);
}

void cursor_miss(struct cursor *cursor, const char *wanted, struct error *err)
{
	if (cursor_peek(cursor))
		error_set(err, ERR_INPUT, "expected %s, not '%s'", wanted,
			  excerpt(cursor->at, 1 + strcspn(cursor->at + 1, BLANKS ",:]})")).string);
	else
		error_set(err, ERR_INPUT, "expected %s, but the text ends", wanted);
	cursor_locate(cursor, err);
}

int cursor_read_string(struct cursor *cursor, struct excerpt *out, struct error *err)
{
	char quote = cursor_peek(cursor);
	const char *end = cursor->at + 1;

	if (quote != '"' && quote != '\'')
		return fail_expecting(cursor, "a string in quotes", err);
	for (; *end != quote; end += *end == '\\' && end[1] ? 2 : 1)
		if (!*end)
			return fail_here(cursor, err, "the string is never closed");
	*out = excerpt(cursor->at + 1, (size_t)(end - cursor->at - 1));
	cursor->at = end + 1;
	return 0;
}

int cursor_read_key(struct cursor *cursor, struct excerpt *out, struct error *err)
{
	if (cursor_read_string(cursor, out, err) < 0)
		return failure(err);
	return cursor_take(cursor, ':') ? 0 : fail_expecting(cursor, "':'", err);
}

int cursor_end_item(struct cursor *cursor, char closer, struct error *err)
{
	char wanted[16];

	if (cursor_take(cursor, ',') || cursor_peek(cursor) == closer)
		return 0;
	snprintf(wanted, sizeof(wanted), "',' or '%c'", closer);
	return fail_expecting(cursor, wanted, err);
}

int cursor_end(struct cursor *cursor, struct error *err)
{
	return cursor_peek(cursor) ? fail_expecting(cursor, "nothing more", err) : 0;
}

static int read_size(struct cursor *cursor, int64_t *out, struct error *err)
{
	struct number size = { 0 };

	if (cursor_peek(cursor) >= '0' && *cursor->at <= '9')
		size = number_parse(cursor->at);
	if (!size.is_whole || size.whole > MAX_COUNT)
		return fail_expecting(cursor, "a size from 0 to 2**36", err);
	*out = (int64_t)size.whole;
	cursor->at += number_length(cursor->at);
	/* Python 2 marks its long integers. */
	cursor->at += *cursor->at == 'L';
	return 0;
}

int cursor_read_extent(struct cursor *cursor, struct extent *out, struct error *err)
{
	char closer = cursor_peek(cursor) == '(' ? ')' : ']';

	if (!cursor_take(cursor, '(') && !cursor_take(cursor, '['))
		return fail_expecting(cursor, "a list of sizes", err);
	for (*out = (struct extent){ 0 }; !cursor_take(cursor, closer); out->rank++) {
		if (out->rank == MAX_RANK)
			return fail_here(cursor, err, "the shape has over %d axes", MAX_RANK);
		if (read_size(cursor, &out->dims[out->rank], err) < 0 ||
		    cursor_end_item(cursor, closer, err) < 0)
			return failure(err);
	}
	return extent_check(out, err);
}
