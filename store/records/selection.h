/* Old forms of series_list.h. */
#pragma once

#include "store/records/series_list.h"
#include "store/records/survey.h"

#define selection series_filter
#define selected listed_series
#define selected_list series_list
#define selected_list_free series_list_free
#define selection_list series_list_read

static inline int selected_describe(struct store *store, const struct listed_series *series,
				    json_t **out, json_t *places, struct error *err)
{
	autoplayoff playoff = { 0 };
	int found = listed_series_describe(store, series, out, &playoff, err);

	for (size_t i = 0; i < playoff.count; i++)
		json_array_append_new(places, stored_trial_to_json(&playoff.places[i]));
	return found;
}

static inline int selected_trials(struct store *store, const struct listed_series *series,
				  const struct cancel_token *cancel,
				  int (*visit)(json_t *trial, void *context), void *context,
				  struct error *err)
{
	return listed_series_each_trial(store, series, cancel, visit_as_json,
					&(struct json_visit){ visit, context }, err);
}
