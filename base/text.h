/* A growing string. Only code that libautotune shares need call text_check(), once at the end. */
#pragma once

#include <stdarg.h>

#include "base/error.h"

#define UTF8_BOM "\xef\xbb\xbf"
#define IDENTIFIER_START "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
#define IDENTIFIER_CHARACTERS IDENTIFIER_START "0123456789"

struct text {
	char *data; /* NULL while empty, else terminated */
	size_t length;
	size_t capacity;
	bool failed;
};

#define autotext CLEANUP(text_free) struct text

void text_free(struct text *text);
void text_add_bytes(struct text *text, const void *bytes, size_t count);
void text_printf(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds @string as valid UTF-8. A byte that is no part of a character is written like \xe9. */
void text_add_utf8(struct text *text, const char *string);
/* Adds @string in quotes, escaped for JSON. It must be UTF-8. */
void text_add_quoted(struct text *text, const char *string);
/* Adds @word so that a shell reads it back as one word. */
void text_add_shell_word(struct text *text, const char *word);
/* Adds @word, after ", " unless it is the first. */
void text_add_item(struct text *text, const char *word);
/* Adds the shortest digits that read back as @real, whatever the locale. */
void text_add_real(struct text *text, double real);

static inline void text_add(struct text *text, const char *string)
{
	text_add_bytes(text, string, strlen(string));
}

static inline void text_add_line(struct text *text, const char *line)
{
	text_add(text, line);
	text_add(text, "\n");
}

static inline const char *text_string(const struct text *text)
{
	return text->data ? text->data : "";
}

static inline int text_check(const struct text *text, struct error *err)
{
	return text->failed ? fail_memory(err) : 0;
}

/* A new string, or in libautotune NULL if memory ran out. */
char *format_string(const char *format, ...) PRINTF_LIKE(1, 2);
char *vformat_string(const char *format, va_list args) PRINTF_LIKE(1, 0);
/* Replaces control characters, but for tabs and newlines, so that a terminal shows them as text. */
void make_printable(char *string);
/* Replaces line breaks with spaces, so that a message cannot pass for several. Accepts NULL. */
void make_one_line(char *string);
bool has_control_character(const char *string);
bool is_identifier(const char *string);
/* Letters, digits and "_.+-" only: safe unquoted in a shell, a URL or a target. */
bool is_plain_word(const char *string);
/* A shell pattern, with ksh's @(a|b) and the like. None matches a NULL @string. */
bool pattern_matches(const char *pattern, const char *string);

/* The length of the longest start of @string that is valid UTF-8. */
size_t utf8_span(const char *string);

static inline bool is_utf8(const char *string)
{
	return !string[utf8_span(string)];
}

/* Whole-string parsers that ignore the locale. */
bool parse_integer(const char *string, int64_t *out);
bool parse_real(const char *string, double *out);
/* strtod() that ignores the locale. */
double read_real(const char *string, char **end);
