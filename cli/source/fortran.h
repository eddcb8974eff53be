/* Changes to preprocessed Fortran. */
#pragma once

#include "base/json.h"

/*
 * Puts each symbol that @code defines in the object @exports, with its new name. Modules and the
 * like get keys that are no C names.
 */
void fortran_add_exports(const char *code, const char *prefix, json_t *exports);
/* Adds @code with those names. Lines that have grown past the standard's limit are continued. */
void text_add_fortran(struct text *text, const char *code, const json_t *exports);

/* Has the procedure whose label is @entry run on so many OpenMP threads. False if there is none. */
bool fortran_set_threads(struct text *code, const char *entry, size_t threads);
