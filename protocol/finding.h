/* One line of `autotune doctor`. */
#pragma once

#include "base/json.h"

/* @status is "ok", "warning" or "failed". @advice says what to do, and may be NULL. */
static inline json_t *finding_to_json(const char *name, const char *status, const char *finding,
				      const char *advice)
{
	return json_pack("{s:o, s:s, s:o, s:o}", "name", json_text(name), "status", status,
			 "finding", json_text(finding), "advice", json_text_or_null(advice));
}
