/* Reads the preprocessor's lines. A line ends at a newline, or with the text. */
#pragma once

#include "base/text.h"

/* What follows "# @word" and any blanks at the start of @line, or NULL. */
const char *directive_rest(const char *line, const char *word);
/* 1 for any kind of #if, -1 for #endif, and otherwise 0. */
int directive_nesting(const char *line);
/* What follows #include or #include_next, or NULL. */
const char *include_operand(const char *line);
/* The quote before the file's name in Fortran's own include line, or NULL. */
const char *fortran_include_operand(const char *line);
/* Whether the line leaves a C comment open. @inside says whether the one before it did. */
bool line_ends_in_comment(const char *line, bool inside);
