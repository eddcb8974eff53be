#include "task/source/words.h"

/* Where the comment or marker at @at ends, or @at itself if none starts there. */
static const char *skip_remark(const struct word_scanner *scanner, const char *at)
{
	const char *end;

	if (after_prefix(at, "#line "))
		return strchrnul(at, '\n');
	if (*at != '/' || scanner->quote || !scanner->language->has_c_tokens)
		return at;
	if (at[1] == '/')
		return strchrnul(at, '\n');
	end = at[1] == '*' ? strstr(at + 2, "*/") : NULL;
	return end ? end + 2 : at;
}

static bool is_in_word(char c)
{
	return c == '_' || (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

bool word_next(struct word_scanner *scanner)
{
	const char *at = scanner->at;

	while (*at && !is_in_word(*at)) {
		const char *end = *at == '/' || *at == '#' ? skip_remark(scanner, at) : at;

		if (*at == '\n' || *at == scanner->quote)
			scanner->quote = '\0';
		else if (!scanner->quote && (*at == '"' || *at == '\''))
			scanner->quote = *at;
		at = end > at ? end : at + 1 + (scanner->quote && *at == '\\' && at[1]);
	}
	for (scanner->word = at; is_in_word(*at);)
		at++;
	scanner->length = (size_t)(at - scanner->word);
	scanner->at = at;
	return scanner->length > 0;
}

int words_collect(json_t *set, const char *text, const struct language *language, struct error *err)
{
	for (struct word_scanner scanner = { .at = text, .language = language };
	     word_next(&scanner);)
		if (json_object_setn_new_nocheck(set, scanner.word, scanner.length, json_true()) <
		    0)
			return fail_memory(err);
	return 0;
}
