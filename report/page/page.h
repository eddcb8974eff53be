/* A report as one web page, which loads nothing and runs nothing. */
#pragma once

#include "report/report.h"

void text_add_report_page(struct text *page, const struct report *report);
