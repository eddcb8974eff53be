/* Writes HTML in which users' text stays text. */
#pragma once

#include "base/json.h"

/*
 * As printf(), with @format as the markup: each %s is escaped, for content and for quoted
 * attributes alike. It knows only %s, %%, %zu, and %f and %g with a precision.
 */
void html_printf(struct text *page, const char *format, ...) PRINTF_LIKE(2, 3);
/* A config or a shape, as "A=1 B=2", without the names in @skipped, which may be NULL. */
void html_add_pairs(struct text *page, json_t *pairs, const json_t *skipped);
void html_add_value(struct text *page, const json_t *value);
/* Opens a page that may load nothing and run nothing, and can use no style but @style. */
void html_start(struct text *page, const char *title, const char *style);

static inline const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}
