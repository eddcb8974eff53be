/* A report as the JSON that GET /v1/report returns. */
#pragma once

#include "report/report.h"

/* It leaves @report as it is. */
json_t *report_to_json(struct report *report);
/* @json is our own daemon's, so what it lacks is read as zero or empty. */
void report_from_json(json_t *json, struct report *out);
/* The same for one item of "coverage", which lives as long as @report. */
void series_summary_from_json(struct report *report, json_t *json, struct series_summary *out);
void range_summary_from_json(struct report *report, json_t *json, struct range_summary *out);
