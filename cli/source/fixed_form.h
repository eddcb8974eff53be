/* Fortran's fixed form, which is shipped as free form so that it can share a file and take edits.
 */
#pragma once

#include "base/json.h"

bool is_fixed_form(const char *file_name, const json_t *options);
void text_add_free_form(struct text *text, const char *code, const json_t *options);
