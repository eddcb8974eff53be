/* The analysis of one series. Its trials are read once, and only their numbers are kept. */
#pragma once

#include "report/report.h"
#include "store/records/series_list.h"

struct series_input {
	struct store *store;
	const struct listed_series *series;
	const struct cancel_token *cancel;
	const struct playoff *playoff;
	json_t *default_config; /* may be NULL */
};

/* Fills in @out, whose summary is already set. */
int series_analyse(const struct series_input *input, struct report *report,
		   struct series_analysis *out, struct error *err);
