#include "cli/source/edit.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/memory.h"

void edit_replace(struct edit *edit, const char *start, size_t length, const char *format, ...)
{
	autofree char *replacement = NULL;
	va_list arguments;

	va_start(arguments, format);
	replacement = vformat_string(format, arguments);
	va_end(arguments);
	text_add_bytes(&edit->text, edit->copied, (size_t)(start - edit->copied));
	text_add(&edit->text, replacement);
	edit->copied = start + length;
}

void edit_finish(struct edit *edit, struct text *out)
{
	text_add(&edit->text, edit->copied);
	text_free(out);
	*out = edit->text;
}
