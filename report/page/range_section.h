/* The part of the page about one tuned range: its regions, and its regret. */
#pragma once

#include "report/report.h"

void html_add_range(struct text *page, const struct range_summary *range);
