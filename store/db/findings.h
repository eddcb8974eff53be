/* What a check of a store found. Zero it first. */
#pragma once

#include "base/json.h"

#define MAX_NAMED_FAULTS 100

struct findings {
	uint64_t pages, records; /* that were looked at */
	uint64_t fault_count;
	struct text faults; /* the first of them, one on a line */
	bool is_foreign;    /* not damaged, but not for this version to read */
};

#define autofindings CLEANUP(findings_free) struct findings

void findings_free(struct findings *findings);
/* Returns 0, so that a function which gives 1 for what is sound can end with it. */
int findings_add(struct findings *findings, const char *format, ...) PRINTF_LIKE(2, 3);
/* 0 if there is no fault. Otherwise an error with the first one, and what to do about it. */
int findings_refuse(const struct findings *findings, const char *dir, struct error *err);
/* {"sound", "pages", "records", "fault_count", "faults"} */
json_t *findings_to_json(const struct findings *findings);
