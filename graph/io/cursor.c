/* A position in a text, and messages that point at it. */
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
