/* Draws what GET /v1/report returns. */
#pragma once

#include "report/page/html.h"

/* report_page.c */
void text_add_report_page(struct text *page, const json_t *report);
/* report_series.c */
void html_add_series(struct text *page, const json_t *series, long long number);
/* report_coverage.c */
void html_add_coverage(struct text *page, const json_t *report);
