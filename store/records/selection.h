/*
 * The series that an export or a report is about. These functions make short reads of their own,
 * so call none inside a transaction.
 */
#pragma once

#include "base/clock.h"
#include "store/records/survey.h"

/* Each part may be NULL, for any. */
struct selection {
	const char *task;
	const char *shape;	     /* such as "m=64,n=64"; the other dimensions are free */
	const struct target *target; /* and all that share its most specific level */
	uint32_t viewer; /* whose logs are given with the trials; see store/records/privacy.h */
};

struct selected {
	struct digest id;
	const struct target *target; /* the list's */
	bool is_autotvm;	     /* its trials are lines of a log, and are not counted */
	size_t trials;
	uint64_t latest; /* its last trial's number; 0 if only its ranks are known, as in a package
			  */
	uint32_t viewer;
};

struct selected_list {
	struct selected *items;
	size_t count, capacity;
	void *targets;		/* a tsearch() tree, by their text */
	struct error why_empty; /* of kind 0 if it is not, or if the whole store was selected */
};

void selected_list_free(struct selected_list *list);

/* Series with no trial are left out. Start from a zeroed list, and free it even after an error. */
int selection_list(struct store *store, const struct selection *selection,
		   const struct cancel_token *cancel, struct selected_list *out, struct error *err);
bool selection_has_target(const struct selection *selection, const struct target *target);

/* Its task, backend, shape, target, compiler, driver, method, origin and any package. */
int surveyed_to_json(const struct surveyed *series, json_t **out, struct error *err);
/* 1 with that, or 0 if the series has gone since it was listed. @places, unless NULL, gains its
 * play-off. */
int selected_describe(struct store *store, const struct selected *series, json_t **out,
		      json_t *places, struct error *err);
/* As survey_trials(), but oldest first. */
int selected_trials(struct store *store, const struct selected *series,
		    const struct cancel_token *cancel, int (*visit)(json_t *trial, void *context),
		    void *context, struct error *err);
