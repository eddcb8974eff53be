#include "cli/source/fortran_statement.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#include "base/memory.h"

struct fortran_name fortran_lower_case(struct token token)
{
	struct fortran_name name = { "" };

	for (size_t i = 0; i < MIN(token.length, FORTRAN_MAX_NAME); i++)
		name.string[i] = (char)tolower((unsigned char)token.start[i]);
	return name;
}

struct token fortran_token(const struct fortran_statement *statement, size_t index)
{
	return index < statement->count ? statement->tokens[index] : (struct token){ .start = "" };
}

bool fortran_is(const struct fortran_statement *statement, size_t index, const char *words)
{
	struct fortran_name name = fortran_lower_case(fortran_token(statement, index));

	return token_is_among(token_of_name(name.string), words);
}

size_t fortran_find(const struct fortran_statement *statement, const char *words)
{
	size_t i = 0;

	for (int depth = 0; i < statement->count && (depth > 0 || !fortran_is(statement, i, words));
	     i++)
		depth += fortran_is(statement, i, " ( ") - fortran_is(statement, i, " ) ");
	return i;
}

static struct token read_token(const char *at)
{
	size_t length = strspn(at, IDENTIFIER_CHARACTERS "$");
	const char *closing = *at == '"' || *at == '\'' ? strchr(at + 1, *at) : NULL;

	if (closing)
		return (struct token){ TOKEN_QUOTED, at, (size_t)(closing + 1 - at) };
	if (length > 0)
		return (struct token){ isdigit((unsigned char)*at) ? TOKEN_NUMBER : TOKEN_NAME, at,
				       length };
	return (struct token){ TOKEN_SYMBOL, at, after_prefix(at, "::") ? 2 : 1 };
}

/* The length of the "!$" or "!$omp" at the start of a line, or 0. */
static size_t sentinel_length(const char *at)
{
	if (strncasecmp(at, "!$omp", strlen("!$omp")) == 0)
		return strlen("!$omp");
	return after_prefix(at, "!$ ") || after_prefix(at, "!$&") ? strlen("!$") : 0;
}

static void read_tokens(struct fortran_statement *statement)
{
	const char *at = statement->rest;
	bool is_continued = false, starts_line = true;

	statement->count = 0;
	while (*(at += strspn(at, " \t\r\f"))) {
		size_t sentinel = starts_line ? sentinel_length(at) : 0;
		struct token token = read_token(at);

		if (starts_line && statement->count == 0) {
			statement->start = at;
			statement->is_directive = sentinel > strlen("!$");
		}
		if (*at == '\n' || *at == ';') {
			if (statement->count > 0 && !is_continued)
				break;
		} else if (*at == '!') {
			token.length = sentinel > 0 ? sentinel : strcspn(at, "\n");
		} else if (*at == '&') {
			is_continued = !is_continued;
		} else if (statement->count > 0 || token.kind != TOKEN_NUMBER) {
			array_grow(&statement->tokens, &statement->capacity, statement->count,
				   sizeof(token));
			statement->tokens[statement->count++] = token;
			is_continued = false;
		}
		starts_line = *at == '\n' || *at == ';';
		at += token.length;
	}
	statement->rest = at;
}

static void classify(struct fortran_statement *statement)
{
	size_t keyword = fortran_find(statement, " subroutine function ");
	bool is_end = fortran_is(statement, 0, " end ");
	bool is_module = fortran_is(statement, 0, " submodule ") ||
			 (fortran_is(statement, 0, " module ") && statement->count == 2);

	if (!is_end && fortran_token(statement, keyword + 1).kind == TOKEN_NAME)
		statement->procedure = statement->tokens[keyword + 1];
	statement->opens_unit =
		is_module || statement->procedure.length > 0 ||
		fortran_is(statement, 0, " program blockdata ") ||
		(fortran_is(statement, 0, " block ") && fortran_is(statement, 1, " data ")) ||
		(fortran_is(statement, 0, " module ") && statement->interface_depth == 0);
	statement->opens_interface =
		fortran_is(statement, fortran_is(statement, 0, " abstract "), " interface ");
	statement->ends_unit =
		fortran_is(statement, 0,
			   " endsubroutine endfunction endmodule endsubmodule endprogram "
			   "endprocedure ") ||
		(is_end &&
		 (statement->count == 1 || fortran_is(statement, 2, " data ") ||
		  fortran_is(statement, 1,
			     " subroutine function module submodule program procedure ")));
	if (statement->depth == 0)
		statement->is_in_module = is_module;
	if (statement->ends_unit && statement->depth > 0)
		statement->depth--;
	if (statement->interface_depth > 0 &&
	    fortran_is(statement, is_end, is_end ? " interface " : " endinterface "))
		statement->interface_depth--;
}

bool fortran_statement_next(struct fortran_statement *statement)
{
	statement->depth += statement->opens_unit;
	statement->interface_depth += statement->opens_interface;
	statement->opens_unit = statement->opens_interface = statement->ends_unit = false;
	statement->procedure.length = 0;
	read_tokens(statement);
	/* No word is reserved, so a variable may be called "function". */
	if (!statement->is_directive && fortran_find(statement, " = ") == statement->count)
		classify(statement);
	return statement->count > 0;
}

void fortran_statement_free(struct fortran_statement *statement)
{
	free(statement->tokens);
}

bool fortran_binding(const struct fortran_statement *statement, struct fortran_binding *out)
{
	size_t at = fortran_find(statement, " bind ");
	bool is_type = fortran_is(statement, 0, " type enum ") && !fortran_is(statement, 1, " ( ");

	if (is_type || !fortran_is(statement, at + 1, " ( ") ||
	    !fortran_is(statement, at + 2, " c "))
		return false;
	*out = (struct fortran_binding){ .name = statement->procedure,
					 .end = fortran_token(statement, at + 3) };
	if (out->name.length == 0)
		out->name = fortran_token(statement, fortran_find(statement, " :: ") + 1);
	out->label = fortran_lower_case(out->name);
	if (!fortran_is(statement, at + 3, " , "))
		return out->name.kind == TOKEN_NAME;
	out->quoted = fortran_token(statement, at + 6);
	if (out->quoted.kind != TOKEN_QUOTED)
		return false;
	snprintf(out->label.string, sizeof(out->label.string), "%.*s", (int)out->quoted.length - 2,
		 out->quoted.start + 1);
	return *out->label.string;
}
