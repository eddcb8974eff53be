#include "cli/source/fortran.h"

#include <ctype.h>
#include <strings.h>

#include "cli/source/edit.h"
#include "cli/source/fortran_statement.h"

#define MAX_LINE 132
#define autostatement CLEANUP(fortran_statement_free) struct fortran_statement

#define DECLARATION_KEYWORDS                                                                    \
	" use import implicit integer real double doubleprecision complex logical character "   \
	"type class procedure parameter dimension intent value optional save target pointer "   \
	"allocatable contiguous volatile asynchronous external intrinsic common equivalence "   \
	"namelist data format include enum enumerator sequence private public endtype endenum " \
	"interface abstract endinterface "

static const char *exported(const json_t *exports, const char *kind, struct token name)
{
	autofree char *key = format_string("%s %s", kind, fortran_lower_case(name).string);

	return json_string_value(json_object_get(exports, key));
}

static void export(json_t *exports, const char *kind, const char *prefix, struct token name)
{
	struct fortran_name lower = fortran_lower_case(name);
	autofree char *key = format_string("%s %s", kind, lower.string);

	json_object_set_new(exports, key, json_sprintf("%s%s", prefix, lower.string));
}

/* C knows an external procedure or a common block by its name in lower case and an underscore. */
static void export_symbol(json_t *exports, const char *prefix, struct token name)
{
	struct fortran_name lower = fortran_lower_case(name);
	autofree char *key = format_string("%s_", lower.string);

	json_object_set_new(
		exports, key,
		json_sprintf("%s%s", fortran_lower_case(token_of_name(prefix)).string, key));
}

static bool names_common_block(const struct fortran_statement *statement, size_t index)
{
	return fortran_is(statement, 0, " common save threadprivate ") && index > 0 &&
	       fortran_is(statement, index - 1, " / ") && fortran_is(statement, index + 1, " / ");
}

static void add_exports_of(const struct fortran_statement *statement, const char *prefix,
			   bool is_implicit, json_t *exports)
{
	bool is_procedure = statement->procedure.length > 0;
	struct fortran_binding binding;
	bool is_bound = fortran_binding(statement, &binding);

	if (is_bound && statement->depth <= statement->is_in_module)
		json_object_set_new(exports, binding.label.string,
				    json_sprintf("%s%s", prefix, binding.label.string));
	if (is_bound && !is_procedure && binding.quoted.length == 0)
		export(exports, "global", prefix, binding.name);
	if (statement->depth == 0 && is_procedure) {
		/* A function's first letter may give it its type, and so has to stay. */
		bool is_typed_by_name =
			is_implicit && fortran_find(statement, " function ") < statement->count;
		autofree char *start = format_string("%.*s%s", is_typed_by_name,
						     statement->procedure.start, prefix);

		export(exports, "global", start, statement->procedure);
		if (!is_bound)
			export_symbol(exports, start, statement->procedure);
	} else if (statement->opens_unit && statement->depth == 0) {
		export(exports, "unit", prefix, statement->tokens[statement->count - 1]);
	}
	for (size_t i = 0; i < statement->count; i++)
		if (names_common_block(statement, i)) {
			export(exports, "common", prefix, statement->tokens[i]);
			export_symbol(exports, prefix, statement->tokens[i]);
		}
}

static bool has_implicit_types(const char *code)
{
	autostatement statement = { .rest = code };

	while (fortran_statement_next(&statement))
		if (fortran_is(&statement, 0, " implicit ") && fortran_is(&statement, 1, " none "))
			return false;
	return true;
}

void fortran_add_exports(const char *code, const char *prefix, json_t *exports)
{
	autostatement statement = { .rest = code };
	bool is_implicit = has_implicit_types(code);

	while (fortran_statement_next(&statement))
		add_exports_of(&statement, prefix, is_implicit, exports);
}

static bool names_unit(const struct fortran_statement *statement, size_t index)
{
	size_t colons = fortran_find(statement, " :: ");

	if (fortran_is(statement, 0, " use "))
		return index == (colons < statement->count ? colons + 1 : 1);
	return statement->depth == 0 && statement->procedure.length == 0 &&
	       index > fortran_is(statement, 0, " end ");
}

static void rename_token(struct edit *edit, const struct fortran_statement *statement, size_t index,
			 const json_t *exports)
{
	struct token token = statement->tokens[index];
	autofree char *symbol = format_string("%s_", fortran_lower_case(token).string);
	const char *of_c = json_string_value(json_object_get(exports, symbol));
	const char *name = exported(exports, "global", token);

	if (statement->is_directive && fortran_find(statement, " ( ") >= index)
		return;
	if (names_common_block(statement, index))
		name = exported(exports, "common", token);
	else if (!name && names_unit(statement, index))
		name = exported(exports, "unit", token);
	if (name)
		edit_replace(edit, token.start, token.length, "%s", name);
	else if (of_c && !exported(exports, "common", token))
		edit_replace(edit, token.start, token.length, "%.*s", (int)strlen(of_c) - 1, of_c);
}

static void rename_statement(struct edit *edit, const struct fortran_statement *statement,
			     const json_t *exports)
{
	struct fortran_binding binding = { 0 };
	const char *label = NULL;

	if (fortran_binding(statement, &binding))
		label = json_string_value(json_object_get(exports, binding.label.string));
	for (size_t i = 0; i < statement->count; i++) {
		struct token token = statement->tokens[i];

		if (label && token.start == binding.quoted.start)
			edit_replace(edit, token.start, token.length, "\"%s\"", label);
		else if (label && token.start == binding.end.start && binding.quoted.length == 0)
			edit_replace(edit, token.start, 0, ", name=\"%s\"", label);
		else if (token.kind == TOKEN_NAME)
			rename_token(edit, statement, i, exports);
	}
}

/* Up to a comment. A string that an earlier line began is not seen, and so counts as code. */
static size_t code_length(const char *line, size_t length)
{
	char quote = '\0';

	for (size_t i = 0; i < length; i++) {
		if (!quote && line[i] == '!')
			return i;
		if (quote ? line[i] == quote : line[i] == '"' || line[i] == '\'')
			quote = (char)(quote ? '\0' : line[i]);
	}
	return length;
}

/* With an & on both sides, a line may be cut anywhere. */
static void add_wrapped(struct text *text, const char *line, size_t length)
{
	const char *first = line + strspn(line, " \t");
	int sentinel = after_prefix(first, "!$") ? (int)strcspn(first, " &\n") : 0;
	size_t skipped = (size_t)(first - line + sentinel), piece = MAX_LINE - 2 * strlen("!$omp&");
	size_t left = skipped + code_length(line + skipped, length - skipped);

	while (left > 0 && isspace((unsigned char)line[left - 1]))
		left--;
	if (left > MAX_LINE) {
		left -= (size_t)(first - line);
		length -= (size_t)(first - line);
		line = first;
	}
	for (bool is_long = left > MAX_LINE; is_long && left > piece + 1; left -= piece) {
		text_printf(text, "%.*s&\n%.*s&", (int)piece, line, sentinel, first);
		line += piece;
		length -= piece;
	}
	text_printf(text, "%.*s\n", (int)length, line);
}

void text_add_fortran(struct text *text, const char *code, const json_t *exports)
{
	autostatement statement = { .rest = code };
	struct edit edit = { .copied = code };
	autotext renamed = { 0 };

	while (fortran_statement_next(&statement))
		rename_statement(&edit, &statement, exports);
	edit_finish(&edit, &renamed);
	for (const char *line = text_string(&renamed); *line;) {
		size_t length = strcspn(line, "\n");

		add_wrapped(text, line, length);
		line += length + (line[length] == '\n');
	}
}

static bool is_declaration(const struct fortran_statement *statement)
{
	size_t equals = fortran_find(statement, " = ");

	if (statement->is_directive)
		return fortran_is(statement, 0, " declare threadprivate requires ");
	if (statement->interface_depth > 0 || fortran_find(statement, " :: ") < equals)
		return true;
	return equals == statement->count && (fortran_is(statement, 0, DECLARATION_KEYWORDS) ||
					      (fortran_is(statement, 0, " end ") &&
					       fortran_is(statement, 1, " type enum interface ")));
}

/* Each return becomes a jump to the end, where the caller's count is put back. */
static void set_threads_in_body(struct edit *edit, struct fortran_statement *statement,
				size_t threads)
{
	unsigned depth = statement->depth;
	struct token last = statement->tokens[statement->count - 1];

	edit_replace(edit, last.start + last.length, 0,
		     "\nuse omp_lib, only: autotune_get_threads => omp_get_max_threads, "
		     "autotune_set_threads => omp_set_num_threads");
	while (fortran_statement_next(statement) && is_declaration(statement))
		;
	edit_replace(edit, statement->start, 0,
		     "integer :: autotune_threads\nautotune_threads = autotune_get_threads()\n"
		     "call autotune_set_threads(%zu)\n",
		     threads);
	while (statement->count > 0 && statement->depth > depth &&
	       !(statement->count == 1 && fortran_is(statement, 0, " contains "))) {
		last = statement->tokens[statement->count - 1];
		if (fortran_is(statement, statement->count - 1, " return ") &&
		    fortran_find(statement, " = ") == statement->count)
			edit_replace(edit, last.start, last.length, "goto 99998");
		fortran_statement_next(statement);
	}
	edit_replace(edit, statement->start, 0,
		     "goto 99998\n99998 call autotune_set_threads(autotune_threads)\n");
}

bool fortran_set_threads(struct text *code, const char *entry, size_t threads)
{
	autostatement statement = { .rest = text_string(code) };
	struct edit edit = { .copied = statement.rest };
	struct fortran_binding binding;

	while (fortran_statement_next(&statement)) {
		if (statement.procedure.length > 0 && statement.interface_depth == 0 &&
		    fortran_binding(&statement, &binding) &&
		    strcasecmp(binding.label.string, entry) == 0) {
			set_threads_in_body(&edit, &statement, threads);
			edit_finish(&edit, code);
			return true;
		}
	}
	return false;
}
