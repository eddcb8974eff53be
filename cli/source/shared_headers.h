/* C++ sources in one file share their headers, also those that have no guard against being read
 * twice. */
#pragma once

#include "cli/source/c_names.h"

/* Notes in each C++ unit which of its headers say nothing that an earlier unit has not said. */
void find_repeated_headers(struct c_unit *units, size_t count);
/* Adds @code without those headers, and without its #line markers. */
void text_add_unrepeated(struct text *text, const struct c_unit *unit, const char *code);
