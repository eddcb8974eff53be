/* Counts failures by status and cause. Causes that differ only in their numbers are one. */
#pragma once

#include "base/hash_table.h"
#include "report/report.h"

/* An empty table, for hash_table_free() to release. */
struct hash_table failures_new(void);
void failures_add(struct hash_table *failures, struct report *report, enum trial_status status,
		  const char *reason, json_t *config);
/* Sets the "failures" of @out. */
void failures_finish(struct hash_table *failures, struct report *report,
		     struct series_analysis *out);
