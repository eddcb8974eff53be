#include "cli/source/token.h"

#include <ctype.h>

#define MAX_RAW_DELIMITER 16

static bool is_in_name(char character)
{
	unsigned char byte = (unsigned char)character;

	return isalnum(byte) || byte == '_' || byte == '$' || byte >= 0x80;
}

static const char *after_comment(const char *at)
{
	const char *end;

	if (at[1] == '*') {
		end = strstr(at + 2, "*/");
		return end ? end + 2 : at + strlen(at);
	}
	while (*at && (*at != '\n' || at[-1] == '\\'))
		at++;
	return at;
}

static const char *after_blanks(const char *at)
{
	for (;;) {
		at += strspn(at, " \t\f\v\r");
		if (after_prefix(at, "\\\n"))
			at += 2;
		else if (after_prefix(at, "/*") || after_prefix(at, "//"))
			at = after_comment(at);
		else
			return at;
	}
}

/* A stray quote, as in the text of an #error, reaches to the end of its line. */
static const char *after_quoted(const char *at)
{
	char quote = *at++;

	while (*at && *at != '\n' && *at != quote)
		at += *at == '\\' && at[1] ? 2 : 1;
	return at + (*at == quote);
}

/* R"x(...)x", from its first quote. */
static const char *after_raw_string(const char *at)
{
	size_t length = strcspn(at + 1, "(");

	for (const char *end = at; length <= MAX_RAW_DELIMITER && (end = strchr(end + 1, ')'));)
		if (strncmp(end + 1, at + 1, length) == 0 && end[1 + length] == '"')
			return end + length + 2;
	return after_quoted(at);
}

static const char *after_number(const char *at)
{
	while (is_in_name(*at) || *at == '.' || (*at == '\'' && is_in_name(at[1])) ||
	       ((*at == '+' || *at == '-') && strchr("eEpP", at[-1])))
		at++;
	return at;
}

struct token token_next(const char **at)
{
	const char *start = after_blanks(*at), *end = start;
	enum token_kind kind = TOKEN_QUOTED;

	if (!*start || *start == '\n') {
		kind = *start ? TOKEN_NEWLINE : TOKEN_END;
		end += *start == '\n';
	} else if (isdigit((unsigned char)start[*start == '.'])) {
		kind = TOKEN_NUMBER;
		end = after_number(start);
	} else if (is_in_name(*start)) {
		while (is_in_name(*end))
			end++;
		if (*end == '"' && token_is_among((struct token){ .start = start,
								  .length = (size_t)(end - start) },
						  " R LR uR UR u8R "))
			end = after_raw_string(end);
		else
			kind = TOKEN_NAME;
	} else if (*start == '"' || *start == '\'') {
		end = after_quoted(start);
	} else {
		kind = TOKEN_SYMBOL;
		end += after_prefix(start, "::") || after_prefix(start, "->") ? 2 : 1;
	}
	*at = end;
	return (struct token){ kind, start, (size_t)(end - start) };
}

bool token_is_among(struct token token, const char *words)
{
	for (const char *at = words + 1; token.length > 0 && *at; at = strchr(at, ' ') + 1)
		if (strncmp(at, token.start, token.length) == 0 && at[token.length] == ' ')
			return true;
	return false;
}
