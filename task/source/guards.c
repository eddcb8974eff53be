#include "task/source/guards.h"

#include "task/source/directives.h"
#include "task/source/words.h"

void guards_free(struct guards *guards)
{
	json_decref(guards->included);
	json_decref(guards->headers);
	json_decref(guards->branches);
}

static bool next_word_is(struct word_scanner *scanner, const char *word)
{
	struct word_scanner ahead = *scanner;

	if (!word_next(&ahead) || ahead.length != strlen(word) || !after_prefix(ahead.word, word))
		return false;
	*scanner = ahead;
	return true;
}

/* @line is within an #if. */
static bool ends_with_its_endif(const char *line)
{
	bool in_comment = false;

	for (int depth = 1; *line; line += *line == '\n') {
		int change = in_comment ? 0 : directive_nesting(line);

		if (depth == 1 && !in_comment && directive_rest(line, "el"))
			return false;
		if ((depth += change) == 0)
			return !word_next(&(struct word_scanner){
				.at = directive_rest(line, "endif"), .language = C_LANGUAGE });
		in_comment = line_ends_in_comment(line, in_comment);
		line = strchrnul(line, '\n');
	}
	return false;
}

char *guard_of(const char *text)
{
	struct word_scanner scanner = { .at = text, .language = C_LANGUAGE };
	autofree char *name = NULL;

	if (next_word_is(&scanner, "pragma"))
		return next_word_is(&scanner, "once") ? strdup("") : NULL;
	if (!next_word_is(&scanner, "ifndef") &&
	    !(next_word_is(&scanner, "if") && scanner.at[strspn(scanner.at, " \t")] == '!' &&
	      next_word_is(&scanner, "defined")))
		return NULL;
	name = word_next(&scanner) ? strndup(scanner.word, scanner.length) : NULL;
	return name && next_word_is(&scanner, "define") && next_word_is(&scanner, name) &&
			       ends_with_its_endif(scanner.at)
		       ? STEAL(name)
		       : NULL;
}

static json_int_t innermost_branch(const struct guards *guards)
{
	return json_integer_value(
		json_array_get(guards->branches, json_array_size(guards->branches) - 1));
}

bool guards_have_included(const struct guards *guards, const struct digest *header)
{
	const json_t *branch = json_object_get(guards->included, digest_hex(header).string);

	for (size_t i = 0; i < json_array_size(guards->branches); i++)
		if (json_equal(branch, json_array_get(guards->branches, i)))
			return true;
	return branch && json_integer_value(branch) == 0;
}

static void start(struct guards *guards)
{
	if (!guards->included)
		*guards = (struct guards){ json_object(), json_object(), json_array(), 0 };
}

int guards_note_header(struct guards *guards, const struct digest *header, const char *guard,
		       struct error *err)
{
	const struct digest_hex hex = digest_hex(header);

	start(guards);
	if (json_put(guards->headers, guard, json_string(hex.string), err) < 0)
		return failure(err);
	return json_put(guards->included, hex.string, json_integer(innermost_branch(guards)), err);
}

int guards_note_line(struct guards *guards, const char *line, struct error *err)
{
	const char *undefined = directive_rest(line, "undef");
	bool is_else = directive_rest(line, "el");
	int nesting = directive_nesting(line);

	start(guards);
	if (undefined) {
		const json_t *header = json_object_getn(guards->headers, undefined,
							strspn(undefined, IDENTIFIER_CHARACTERS));

		json_object_del(guards->included, header ? json_string_value(header) : "");
	}
	if (is_else || nesting < 0)
		json_array_remove(guards->branches, json_array_size(guards->branches) - 1);
	return is_else || nesting > 0
		       ? json_push(guards->branches, json_integer(++guards->branch_count), err)
		       : 0;
}
