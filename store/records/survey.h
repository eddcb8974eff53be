/* Old forms of series_view.h. */
#pragma once

#include "store/records/series.h"
#include "store/records/series_view.h"

#define surveyed series_view
#define survey_series series_view_each

struct json_visit {
	int (*visit)(json_t *trial, void *context);
	void *context;
};

static inline int visit_as_json(const struct stored_trial *trial, void *context)
{
	const struct json_visit *visit = context;
	autojson *json = stored_trial_to_json(trial);

	return visit->visit(json, visit->context);
}

static inline int survey_trials(struct txn *txn, const struct series_view *series,
				int (*visit)(json_t *trial, void *context), void *context)
{
	return series_view_each_trial(txn, series, visit_as_json,
				      &(struct json_visit){ visit, context });
}
