/* A report as the JSON that GET /v1/report returns. */
#pragma once

#include "report/report.h"

/* It leaves @report as it is. */
json_t *report_to_json(struct report *report);
/* @json is our own daemon's, so what it lacks is read as zero or empty. */
void report_from_json(json_t *json, struct report *out);
