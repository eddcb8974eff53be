/* The table of the formats of `autotune get`. */
#pragma once

#include "cli/output/format.h"

/* NULL, with ERR_INPUT set, for an unknown name. */
const struct output_format *output_format_find(const char *name, struct error *err);
/* Fills in the options of @printable, and prints it unless the format cannot express it. */
int output_format_print(const struct output_format *format, struct printable printable,
			struct text *text, struct error *err);
