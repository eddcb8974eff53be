/* Makes a report from the store. */
#pragma once

#include "report/report.h"
#include "store/records/series_list.h"

struct report_source {
	struct store *store;
	const struct cancel_token *cancel;
	/* A new reference to the default config of the series' task, or NULL if it is not known. */
	json_t *(*default_config)(const struct series_summary *series, const struct target *target,
				  void *context);
	void *context;
};

/* Its size is bounded. An empty store is no error, but a filter that matches nothing is. */
int report_analyse(const struct report_source *source, const struct series_filter *filter,
		   struct report *out, struct error *err);
