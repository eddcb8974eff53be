/*
 * The series that an export or a report is about. These functions make short reads of their own,
 * so call none inside a transaction.
 */
#pragma once

#include "base/cancel.h"
#include "base/hash_table.h"
#include "store/records/playoffs.h"
#include "store/records/series_view.h"

/* Each part may be NULL, for any. */
struct series_filter {
	const char *task;
	const char *shape;	     /* such as "m=64,n=64"; the other dimensions are free */
	const struct target *target; /* and all that share its most specific level */
	uint32_t viewer; /* whose logs are given with the trials; see store/records/privacy.h */
};

struct listed_series {
	struct digest id;
	const struct target *target; /* the list's */
	bool is_autotvm;	     /* its trials are lines of a log, and are not counted */
	size_t trials;
	uint64_t latest; /* its last trial's number; 0 if it has only ranks, as in a package */
	uint32_t viewer;
};

struct series_list {
	struct listed_series *items;
	size_t count, capacity;
	struct hash_table targets; /* by the digests of their text */
	struct error why_empty;	   /* of kind 0 if it is not, or if the whole store was selected */
};

void series_list_free(struct series_list *list);

/* Series with no trial are left out. Start from a zeroed list, and free it even after an error. */
int series_list_read(struct store *store, const struct series_filter *filter,
		     const struct cancel_token *cancel, struct series_list *out, struct error *err);
/* @wanted has a string for some dimensions. A size, a range or a list meets any that it overlaps.
 */
bool shape_has_wanted(const json_t *shape, json_t *wanted);
bool series_filter_has_target(const struct series_filter *filter, const struct target *target);

/*
 * 1 with series_view_to_json() and the latest play-off, or 0 if the series has gone since it was
 * listed. Here and below, a config that any trial found wrong at this shape counts as wrong.
 */
int listed_series_describe(struct store *store, const struct listed_series *series, json_t **out,
			   struct playoff *playoff, struct error *err);
/* As series_view_each_trial(), but oldest first. */
int listed_series_each_trial(struct store *store, const struct listed_series *series,
			     const struct cancel_token *cancel, trial_visitor *visit, void *context,
			     struct error *err);
