/*
 * A source travels in JSON, which must be UTF-8, but reaches the compiler with the bytes that it
 * has. A byte that is no part of a character is sent as the private character U+10FF00 plus its
 * value. Stored tasks hold this form, so it must not change.
 */
#pragma once

#include "base/arena.h"
#include "base/text.h"

void text_add_escaped(struct text *text, const char *bytes);
void text_add_unescaped(struct text *text, const char *string);
/* @string itself if it has no escapes, or else a copy in @arena. NULL if memory ran out. */
const char *source_unescape(struct arena *arena, const char *string);
