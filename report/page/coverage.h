/* Which workloads have trials on which targets: a grid for each task, so that gaps show. */
#pragma once

#include "report/report.h"

void html_add_coverage(struct text *page, const struct report *report);
