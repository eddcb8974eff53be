#include "cli/source/fixed_form.h"

#include <strings.h>

#include "cli/source/options.h"

#define CONTINUATION_COLUMN 5
#define USUAL_WIDTH 72

struct converter {
	struct text *text;
	struct text comments; /* since the last line of code, whose end is not yet written */
	size_t width;
	char quote; /* of a string that is still open */
	bool has_open_line;
};

bool is_fixed_form(const char *file_name, const json_t *options)
{
	return pattern_matches("*.[fF]?(or|OR)", file_name) && !options_have(options, "-ffree-form");
}

static size_t line_width(const json_t *options)
{
	size_t width = USUAL_WIDTH, i;
	json_t *option;

	json_array_foreach(options, i, option) {
		const char *value = after_prefix(json_string_value(option), "-ffixed-line-length-");

		if (value)
			width = strtoul(value, NULL, 10);
	}
	return width > 0 ? width : SIZE_MAX;
}

static void end_line(struct converter *converter, const char *ending)
{
	text_printf(converter->text, "%s%s", converter->has_open_line ? ending : "",
		    text_string(&converter->comments));
	text_free(&converter->comments);
}

static void add_code(struct converter *converter, const char *code, size_t length)
{
	size_t i = 0;

	for (; i < length && (converter->quote || code[i] != '!'); i++)
		if (converter->quote ? code[i] == converter->quote : code[i] == '"' || code[i] == '\'')
			converter->quote = (char)(converter->quote ? '\0' : code[i]);
	text_add_bytes(converter->text, code, i);
	if (i < length)
		text_printf(&converter->comments, "%.*s\n", (int)(length - i), code + i);
	/* A line counts as filled up with blanks. */
	if (converter->quote && converter->width != SIZE_MAX)
		text_printf(converter->text, "%*s",
			    (int)(converter->width - CONTINUATION_COLUMN - 1 - length), "");
	converter->has_open_line = true;
}

static void convert_line(struct converter *converter, const char *line, size_t length)
{
	size_t blanks = strspn(line, " \t"), label = strspn(line, " 0123456789"), start;
	bool is_comment = strchr("cC*!", *line) || (line[blanks] == '!' && blanks != CONTINUATION_COLUMN);
	bool is_for_openmp = is_comment && length > CONTINUATION_COLUMN && line[1] == '$' &&
			     (strncasecmp(line + 2, "omp", 3) == 0 || strspn(line + 2, " ") >= 3);
	bool has_tab = label <= CONTINUATION_COLUMN && line[label] == '\t', is_continued;

	if (blanks >= MIN(length, converter->width) || (is_comment && !is_for_openmp)) {
		text_printf(&converter->comments, "%s%.*s\n", blanks < length && blanks == 0 ? "!" : "",
			    blanks < converter->width ? (int)length - (blanks == 0 && length > 0) : 0,
			    line + (blanks == 0 && length > 0));
		return;
	}
	label = has_tab ? label : MIN(length, CONTINUATION_COLUMN);
	is_continued = has_tab ? line[label + 1] > '0' && line[label + 1] <= '9'
			       : length > label && !strchr(" 0", line[label]);
	start = MIN(length, label + 1 + (has_tab && is_continued));
	end_line(converter, !is_continued ? "\n" : converter->quote ? "&\n" : " &\n");
	converter->quote = (char)(is_continued ? converter->quote : '\0');
	text_printf(converter->text, "%s%.*s%s", is_for_openmp ? "!" : "",
		    (int)label - is_for_openmp, line + is_for_openmp, converter->quote ? "&" : " ");
	add_code(converter, line + start,
		 MIN(length - start, converter->width - CONTINUATION_COLUMN - 1));
}

void text_add_free_form(struct text *text, const char *code, const json_t *options)
{
	struct converter converter = { .text = text, .width = line_width(options) };

	for (size_t length; *code; code += length + (code[length] == '\n')) {
		length = strcspn(code, "\n");
		convert_line(&converter, code, length);
	}
	end_line(&converter, "\n");
}
