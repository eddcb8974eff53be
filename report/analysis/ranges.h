/* The tuned ranges that a report shows. */
#pragma once

#include "report/report.h"
#include "store/records/series_list.h"

/* Those that have sizes in common with the filter's shape, the latest first. */
int report_add_ranges(struct store *store, const struct series_filter *filter,
		      const struct cancel_token *cancel, struct report *report, struct error *err);
