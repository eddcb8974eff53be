/* One series' part of the page. */
#pragma once

#include "report/report.h"

/* @number counts from 1, and makes the anchor "series-N". */
void html_add_series(struct text *page, const struct series_analysis *series, size_t number);
