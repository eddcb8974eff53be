/* The table of the formats of `autotune get`. */
#pragma once

#include "cli/output/format.h"

int output_format_find(const char *name, const struct output_format **out, struct error *err);
/* Fills in the options of @printable, and prints it unless the format cannot express it. */
int output_format_print(const struct output_format *format, struct printable printable,
			struct text *text, struct error *err);
/* The same for a directory, if the format has print_files(). */
int output_format_print_files(const struct output_format *format, struct printable printable,
			      json_t **files, struct error *err);
