#include "task/source/directives.h"

#include <strings.h>

const char *directive_rest(const char *line, const char *word)
{
	line += strspn(line, " \t");
	if (*line++ != '#')
		return NULL;
	line = after_prefix(line + strspn(line, " \t"), word);
	return line ? line + strspn(line, " \t") : NULL;
}

int directive_nesting(const char *line)
{
	return directive_rest(line, "if") ? 1 : directive_rest(line, "endif") ? -1 : 0;
}

const char *include_operand(const char *line)
{
	const char *rest = directive_rest(line, "include_next");

	return rest ? rest : directive_rest(line, "include");
}

const char *fortran_include_operand(const char *line)
{
	line += strspn(line, " \t");
	if (strncasecmp(line, "include", strlen("include")) != 0)
		return NULL;
	line += strlen("include");
	line += strspn(line, " \t");
	return *line == '"' || *line == '\'' ? line : NULL;
}

bool line_ends_in_comment(const char *line, bool inside)
{
	char quote = '\0';

	for (; *(line += strcspn(line, "/*\\\"'\n")) && *line != '\n'; line++) {
		if (!quote && after_prefix(line, inside ? "*/" : "/*")) {
			inside = !inside;
			line++;
		} else if (inside) {
			continue;
		} else if (quote && *line == '\\' && line[1] && line[1] != '\n') {
			line++;
		} else if (quote ? *line == quote : *line == '"' || *line == '\'') {
			quote = (char)(quote ? '\0' : *line);
		} else if (!quote && after_prefix(line, "//")) {
			break;
		}
	}
	return inside;
}
