/* Lets a C++ template's parameter have the name of a task's, as in template <int BLOCK>. */
#pragma once

#include "base/json.h"
#include "base/text.h"

/*
 * Adds @code, with the macros of such keys of @params hidden from it. They are back after its end,
 * where the entry is named. One that a directive mentions is left to the source.
 */
void text_add_with_templates_shielded(struct text *text, const char *code, json_t *params);
