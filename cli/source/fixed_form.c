#include "cli/source/fixed_form.h"

#include <ctype.h>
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
	bool ends_word; /* with a blank after it, so that the next line does not add to it */
};

bool is_fixed_form(const char *file_name, const json_t *options)
{
	return pattern_matches("*.[fF]?(or|OR)", file_name) &&
	       !options_have(options, "-ffree-form");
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

static void add_code(struct converter *converter, const char *code, size_t length, size_t room)
{
	size_t i = 0, end;

	for (; i < length && (converter->quote || code[i] != '!'); i++)
		if (converter->quote ? code[i] == converter->quote
				     : code[i] == '"' || code[i] == '\'')
			converter->quote = (char)(converter->quote ? '\0' : code[i]);
	for (end = i; !converter->quote && end > 0 && isspace((unsigned char)code[end - 1]);)
		end--;
	text_add_bytes(converter->text, code, end);
	converter->ends_word =
		!converter->quote && end > 0 && isalnum((unsigned char)code[end - 1]) && end < room;
	if (i < length)
		text_printf(&converter->comments, "%.*s\n", (int)(length - i), code + i);
	/* A line counts as filled up with blanks. */
	if (converter->quote && converter->width != SIZE_MAX)
		text_printf(converter->text, "%*s", (int)(room - length), "");
	converter->has_open_line = true;
}

static void add_comment(struct converter *converter, const char *line, size_t length)
{
	size_t blanks = strspn(line, " \t");

	if (blanks >= MIN(length, converter->width))
		text_add(&converter->comments, "\n");
	else
		text_printf(&converter->comments, "%*s!%.*s\n", (int)blanks, "",
			    (int)(length - blanks - 1), line + blanks + 1);
}

static void convert_line(struct converter *converter, const char *line, size_t length)
{
	size_t blanks = strspn(line, " \t"), label = strspn(line, " 0123456789"), start, indent;
	bool is_comment =
		strchr("cC*!", *line) || (line[blanks] == '!' && blanks != CONTINUATION_COLUMN);
	bool is_for_openmp = is_comment && length > CONTINUATION_COLUMN && line[1] == '$' &&
			     (strncasecmp(line + 2, "omp", 3) == 0 || strspn(line + 2, " ") >= 3);
	bool has_tab = label <= CONTINUATION_COLUMN && line[label] == '\t', is_continued, is_joined;

	if (blanks >= MIN(length, converter->width) || (is_comment && !is_for_openmp)) {
		add_comment(converter, line, length);
		return;
	}
	label = has_tab ? label : MIN(length, CONTINUATION_COLUMN);
	is_continued = has_tab ? line[label + 1] > '0' && line[label + 1] <= '9'
			       : length > label && !strchr(" 0", line[label]);
	start = MIN(length, label + 1 + (has_tab && is_continued));
	length = MIN(length - start, converter->width - CONTINUATION_COLUMN - 1);
	converter->quote = (char)(is_continued ? converter->quote : '\0');
	/* Blanks mean nothing in fixed form, so ".or." may go on after a line's indentation. */
	indent = converter->quote ? 0 : MIN(length, strspn(line + start, " \t"));
	is_joined = is_continued &&
		    !(converter->ends_word && isalnum((unsigned char)line[start + indent]));
	end_line(converter, is_joined ? "&\n" : is_continued ? " &\n" : "\n");
	text_printf(converter->text, "%s%.*s %*s%s", is_for_openmp ? "!" : "",
		    (int)label - is_for_openmp, line + is_for_openmp, (int)indent, "",
		    is_joined ? "&" : "");
	add_code(converter, line + start + indent, length - indent,
		 converter->width - CONTINUATION_COLUMN - 1 - indent);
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
