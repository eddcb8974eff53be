/* Writes a job's trials and its progress to the store, and keeps the history for its search. */
#pragma once

#include "daemon/jobs/tuning/plan.h"
#include "store/records/series.h"
#include "tuner/tuner.h"

#define MAX_METHOD_BYTES 104

struct recorder {
	struct trial_sink sink;
	struct engine *engine;
	const struct settings *settings; /* as the job began */
	struct job *job;		 /* likewise, and then with its results */
	struct job_plan *plan;
	bool has_stored_task;
	double started; /* moved back by the time spent before a restart */
	int64_t tried, failed;
	size_t reused_count;	       /* the history starts with them */
	int64_t reused_at_other_sizes; /* of the job's range */
	bool had_success; /* before a restart, after which the history is in another order */
	struct config first_success;
	struct series series; /* has no workload until it is opened */
	struct history history;
	struct history set_aside; /* measured trials that the filter or a retune keeps from it */
	struct priors priors;
	struct config champion;
	struct tuning tuning; /* for the tuner; it points at the members above */
};

/* What one commit adds. The trials must be in the history already. */
struct job_commit {
	const struct trial *trials;
	size_t count;
	bool budgeted;

	const struct lease *leases; /* those that are out from now on, or NULL for no change */
	size_t lease_count;
	int64_t leases_issued;
	json_t *note; /* may be NULL */
};

/* Goes on from where @job stands. @plan need not have been made yet. */
void recorder_init(struct recorder *recorder, struct engine *engine, struct job *job,
		   struct job_plan *plan);
/* Once it has: gives the tuning all that comparing configs needs, but for a measurer. */
void recorder_set_tuning(struct recorder *recorder, struct cancel_token cancel);
void recorder_free(struct recorder *recorder);

/* The conditions of the job's trials. It borrows from @method. */
struct setup recorder_setup(const struct recorder *recorder, char method[MAX_METHOD_BYTES]);
/* Opens the job's series. */
int recorder_open_series(struct txn *txn, struct recorder *recorder);
/* Once the history has what the job reuses: puts that count and the setup in the job's status. */
int recorder_write_start(struct txn *txn, struct recorder *recorder);
int recorder_commit(struct recorder *recorder, const struct job_commit *commit, struct error *err);
/* For a job that keeps no trials. It notes only that a config is wrong, or that its runs vary. */
int recorder_commit_finding(struct recorder *recorder, const struct config *config,
			    const struct outcome *outcome, struct error *err);
/* Gives the job its time so far, and the best answer if there is one. */
int recorder_sum_up(const struct recorder *recorder, struct error *err);

/*
 * 1 with the store's answer, or 0. A search, which checks it, also gets an unchecked one. An exact
 * answer also fills @own_timing, which may be NULL.
 */
int recorder_stored_config(const struct recorder *recorder, struct config *out,
			   struct timing *own_timing, struct error *err);
/* What its trials keep in "terms". */
uint32_t recorder_terms(const struct recorder *recorder);
/* How much better than the default a config in the history is; 0 if that cannot be said. */
double recorder_speedup(const struct recorder *recorder, const struct config *config);
