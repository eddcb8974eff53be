#include "task/source/escape.h"

/* All of U+10F000 to U+10FFFF start so. */
#define ESCAPE_LEAD "\xf4\x8f"

static bool is_escape(const char *at)
{
	return after_prefix(at, ESCAPE_LEAD "\xbe") || after_prefix(at, ESCAPE_LEAD "\xbf");
}

static void add_escape(struct text *text, unsigned char byte)
{
	text_printf(text, ESCAPE_LEAD "%c%c", 0xbc | byte >> 6, 0x80 | (byte & 0x3f));
}

/* A character that would read as an escape is itself escaped, byte by byte. */
static void add_characters(struct text *text, const char *at, const char *end)
{
	for (const char *lead; (lead = memchr(at, ESCAPE_LEAD[0], (size_t)(end - at)));
	     at = lead + 4) {
		text_add_bytes(text, at, (size_t)(lead - at));
		if (is_escape(lead))
			for (size_t i = 0; i < 4; i++)
				add_escape(text, (unsigned char)lead[i]);
		else
			text_add_bytes(text, lead, 4);
	}
	text_add_bytes(text, at, (size_t)(end - at));
}

void text_add_escaped(struct text *text, const char *bytes)
{
	for (;;) {
		const char *end = bytes + utf8_span(bytes);

		add_characters(text, bytes, end);
		if (!*end)
			return;
		add_escape(text, (unsigned char)*end);
		bytes = end + 1;
	}
}

void text_add_unescaped(struct text *text, const char *string)
{
	for (const char *at; (at = strstr(string, ESCAPE_LEAD)) && at[2] && at[3];
	     string = at + 4) {
		text_add_bytes(text, string, (size_t)(at - string));
		if (is_escape(at))
			text_printf(text, "%c", (at[2] & 3) << 6 | (at[3] & 0x3f));
		else
			text_add_bytes(text, at, 4);
	}
	text_add(text, string);
}

const char *source_unescape(struct arena *arena, const char *string)
{
	autotext bytes = { 0 };

	if (!strstr(string, ESCAPE_LEAD))
		return string;
	text_add_unescaped(&bytes, string);
	return bytes.failed ? NULL : arena_strdup(arena, bytes.data);
}
