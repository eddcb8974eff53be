/* All that the store knows of our own tasks, series by series, wherever it came from. */
#pragma once

#include "store/records/series.h"

/* What it points to lasts as long as the transaction. */
struct surveyed {
	struct digest id;
	const char *task, *backend;
	const char *shape; /* as JSON */
	const struct setup *setup;
	const struct target *target;
	bool is_imported;    /* from a file or a package */
	const char *package; /* or NULL */
};

/* Visits each live series of @task, or with NULL, of every task. AutoTVM's are left out. */
int survey_series(struct txn *txn, const char *task,
		  int (*visit)(const struct surveyed *series, void *context), void *context);

/*
 * Visits the latest trial of each config, in no useful order, as a job lists it, plus a "number"
 * that rises with time. Of a package's series, only the successes are known.
 */
int survey_trials(struct txn *txn, const struct surveyed *series,
		  int (*visit)(json_t *trial, void *context), void *context);

/* 1 with the series, or 0 if it is gone or not live. An AutoTVM series has an empty back end. */
int survey_get(struct txn *txn, const struct digest *id, struct surveyed *out);
/* Appends the places of the series' latest play-off, from first down, each like a trial. */
int survey_playoff(struct txn *txn, const struct digest *id, json_t *places);
