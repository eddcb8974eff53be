#include "base/text.h"

#include <fnmatch.h>
#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

void text_free(struct text *text)
{
	free(text->data);
	*text = (struct text){ 0 };
}

static bool reserve(struct text *text, size_t count)
{
	size_t needed = MAX(text->length + count, 500);

	if (!text->failed && !array_reserve(&text->data, &text->capacity, needed, 1)) {
		memory_ran_out();
		text->failed = true;
	}
	return !text->failed;
}

void text_add_bytes(struct text *text, const void *bytes, size_t count)
{
	if (!reserve(text, count))
		return;
	memcpy(text->data + text->length, bytes, count);
	text->length += count;
	text->data[text->length] = '\0';
}

void text_printf(struct text *text, const char *format, ...)
{
	va_list args;
	int count;

	va_start(args, format);
	count = vsnprintf(NULL, 0, format, args);
	va_end(args);
	if (count < 0)
		text->failed = true;
	if (!reserve(text, (size_t)count))
		return;
	va_start(args, format);
	text->length +=
		(size_t)vsnprintf(text->data + text->length, (size_t)count + 1, format, args);
	va_end(args);
}

/* The length of the well-formed character of several bytes at @at, or 0. */
static size_t character_length(const unsigned char *at)
{
	static const uint32_t smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	size_t length = at[0] >= 0xf0 ? 4 : at[0] >= 0xe0 ? 3 : 2;
	uint32_t code = at[0] & (0x7fU >> length);

	if (at[0] < 0xc2 || at[0] > 0xf4)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if ((at[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (at[i] & 0x3f);
	}
	if (code < smallest[length] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
		return 0;
	return length;
}

size_t utf8_span(const char *string)
{
	const unsigned char *start = (const unsigned char *)string, *at = start;

	for (size_t length; *at && (length = *at < 0x80 ? 1 : character_length(at)) > 0;)
		at += length;
	return (size_t)(at - start);
}

void text_add_utf8(struct text *text, const char *string)
{
	for (;; string++) {
		size_t valid = utf8_span(string);

		text_add_bytes(text, string, valid);
		string += valid;
		if (!*string)
			return;
		text_printf(text, "\\x%02x", (unsigned char)*string);
	}
}

void text_add_quoted(struct text *text, const char *string)
{
	static const char special[] = "\"\\\1\2\3\4\5\6\7\10\11\12\13\14\15\16\17\20\21\22\23\24\25"
				      "\26\27\30\31\32\33\34\35\36\37";

	text_add(text, "\"");
	for (;;) {
		size_t plain = strcspn(string, special);

		text_add_bytes(text, string, plain);
		string += plain;
		if (!*string)
			break;
		text_printf(text, *string == '"' || *string == '\\' ? "\\%c" : "\\u%04x", *string);
		string++;
	}
	text_add(text, "\"");
}

void text_add_shell_word(struct text *text, const char *word)
{
	if (*word && !word[strspn(word, IDENTIFIER_CHARACTERS ".+-/:=,")]) {
		text_add(text, word);
		return;
	}
	text_add(text, "'");
	for (; *word; word++)
		text_printf(text, *word == '\'' ? "'\\%c'" : "%c", *word);
	text_add(text, "'");
}

void text_add_item(struct text *text, const char *word)
{
	if (text->length > 0)
		text_add(text, ", ");
	text_add(text, word);
}

/* glibc answers with a static object for this name, so it neither fails nor needs freeing. */
static locale_t c_locale(void)
{
	return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

void text_add_real(struct text *text, double real)
{
	locale_t callers = uselocale(c_locale());
	char digits[32];

	for (int precision = 15; precision <= 17; precision++) {
		snprintf(digits, sizeof(digits), "%.*g", precision, real);
		if (strtod(digits, NULL) == real)
			break;
	}
	uselocale(callers);
	text_add(text, digits);
	if (!strpbrk(digits, ".en"))
		text_add(text, ".0");
}

char *vformat_string(const char *format, va_list args)
{
	char *string;

	if (vasprintf(&string, format, args) >= 0)
		return string;
	memory_ran_out();
	return NULL;
}

char *format_string(const char *format, ...)
{
	va_list args;
	char *string;

	va_start(args, format);
	string = vformat_string(format, args);
	va_end(args);
	return string;
}

void make_printable(char *string)
{
	for (; *string; string++)
		if (((unsigned char)*string < ' ' && !strchr("\t\n", *string)) || *string == 0x7f)
			*string = '?';
}

void make_one_line(char *string)
{
	while (string && (string = strpbrk(string, "\r\n")))
		*string = ' ';
}

bool has_control_character(const char *string)
{
	while ((unsigned char)*string >= ' ' && *string != 0x7f)
		string++;
	return *string;
}

bool is_identifier(const char *string)
{
	return strspn(string, IDENTIFIER_START) > 0 &&
	       !string[strspn(string, IDENTIFIER_CHARACTERS)];
}

bool is_plain_word(const char *string)
{
	return *string && !string[strspn(string, IDENTIFIER_CHARACTERS ".+-")];
}

bool pattern_matches(const char *pattern, const char *string)
{
	return string && fnmatch(pattern, string, FNM_EXTMATCH) == 0;
}

bool parse_integer(const char *string, int64_t *out)
{
	char *end;

	errno = 0;
	*out = strtoll(string, &end, 10);
	return errno == 0 && end != string && !*end;
}

double read_real(const char *string, char **end)
{
	return strtod_l(string, end, c_locale());
}

bool parse_real(const char *string, double *out)
{
	char *end;

	*out = read_real(string, &end);
	return end != string && !*end && isfinite(*out);
}
