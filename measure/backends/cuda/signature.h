/* A launch copies raw bytes, so nothing else would notice that a task and its kernel disagree. */
#pragma once

#include "measure/device/backend.h"

/* Adds assertions that the entries take what the calls give them. */
void text_add_signature_checks(struct text *source, const struct build *build);
