#include "task/source/templates.h"

#include <ctype.h>

#include "task/source/words.h"

#define SPACES " \t\r\n"

static bool is_word(const struct word_scanner *scanner, const char *word)
{
	return scanner->length == strlen(word) && after_prefix(scanner->word, word);
}

static bool is_in_directive(const char *code, const char *at)
{
	while (at > code && at[-1] != '\n')
		at--;
	return at[strspn(at, " \t")] == '#';
}

/* Only a declaration has a name right after a type or a keyword. */
static bool follows_word(const char *code, const char *at)
{
	while (at > code && isspace((unsigned char)at[-1]))
		at--;
	return at > code && (isalnum((unsigned char)at[-1]) || at[-1] == '_');
}

static bool is_template_parameter(const char *code, const char *name)
{
	struct word_scanner scanner = { .at = code, .language = &languages[LANGUAGE_CXX] };
	const char *list_end = code;
	bool is_declared = false;

	while (word_next(&scanner)) {
		const char *next = scanner.at + strspn(scanner.at, SPACES);

		if (is_word(&scanner, "template") && *next == '<' && !scanner.quote)
			list_end = next + strcspn(next, ">;{");
		if (!is_word(&scanner, name))
			continue;
		if (is_in_directive(code, scanner.word))
			return false;
		is_declared |= scanner.word < list_end && follows_word(code, scanner.word);
	}
	return is_declared;
}

void text_add_with_templates_shielded(struct text *text, const char *code, json_t *params)
{
	autotext ending = { 0 };
	const char *name;
	json_t *unused;

	json_object_foreach(strstr(code, "template") ? params : NULL, name, unused) {
		if (!is_identifier(name) || !strstr(code, name) ||
		    !is_template_parameter(code, name))
			continue;
		text_printf(text, "#pragma push_macro(\"%s\")\n#undef %s\n", name, name);
		text_printf(&ending, "#pragma pop_macro(\"%s\")\n", name);
	}
	text_printf(text, "%s%s", code, text_string(&ending));
	text->failed |= ending.failed;
}
