/* Any live series, with its setup and its batch looked up: measured here, imported or installed. */
#pragma once

#include "store/records/setups.h"
#include "store/records/stored_trial.h"

struct scan;

/* The task of imported tables of winners. Those have no times, and so are no trials. */
#define UNTIMED_TASK "table of winners"

/* What it points to lasts as long as the transaction. */
struct series_view {
	struct digest id;
	const char *task;
	const char *backend; /* empty for AutoTVM */
	const char *shape;   /* as JSON */
	const struct setup *setup;
	const struct target *target;
	bool is_imported;    /* from a file or a package */
	const char *package; /* or NULL */
};

/* 1 with the series, or 0 if it is gone or not live. */
int series_view_get(struct txn *txn, const struct digest *id, struct series_view *out);
/* The same for an entry of TABLE_NAMES. With a @task, any other's series gives 0. */
int series_view_decode(const struct scan *entry, const char *task, struct series_view *out);
/* Visits each series of @task, or with NULL, of every task. AutoTVM's are left out. */
int series_view_each(struct txn *txn, const char *task,
		     int (*visit)(const struct series_view *series, void *context), void *context);
/* Visits the latest trial of each config, in no useful order. A package has only the successes. */
int series_view_each_trial(struct txn *txn, const struct series_view *series, trial_visitor *visit,
			   void *context);

/* Its task, backend, shape, target, compiler, driver, method, origin and any package. */
json_t *series_view_to_json(const struct series_view *series);
