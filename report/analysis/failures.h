/* A series' failures by status and cause. Causes that differ only in their numbers are one. */
#pragma once

#include "base/json.h"

/* Counts a failed trial in @causes, which starts as an empty object. */
int failures_add(json_t *causes, const json_t *trial, struct error *err);
/* Sets "failures", the commonest first, and "failures_left_out" in @out. It uses up @causes. */
int failures_to_json(json_t *causes, json_t *out, struct error *err);
