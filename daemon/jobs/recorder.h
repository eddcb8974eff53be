/* A job's dealings with the store: the tuner's journal, what it may reuse, and its progress. */
#pragma once

#include "daemon/jobs/spec.h"
#include "store/records/series.h"
#include "tuner/tuner.h"

struct recorder {
	struct journal journal;
	struct engine *engine;
	const struct settings *settings; /* as the job began */
	uint64_t job;
	const struct job_plan *spec;
	uint32_t owner;
	bool has_stored_task;
	double started; /* moved back by the time spent before a restart */
	int64_t tried, failed;
	const char *errand;  /* if the job is a guest from the fleet, or else NULL */
	int64_t inherited;   /* trials that other hosts made for it */
	size_t reused_count; /* the history starts with them */
	bool had_success;    /* before a restart, after which the history is in another order */
	struct config first_success;
	struct series series; /* has no workload until it is opened */
	struct history history;
	struct history set_aside; /* measured trials that the filter or a retune keeps from it */
	struct priors priors;
};

/* What one commit adds. The trials must be in the history already. */
struct entry {
	const struct trial *trials;
	size_t count;
	bool budgeted;
	json_t *changes; /* to the job's status; may be NULL */
};

/* Goes on from @status, which must outlive it. @order need not have been read yet. */
void recorder_init(struct recorder *recorder, struct engine *engine, uint64_t job,
		   const json_t *status, const struct job_plan *spec);
void recorder_free(struct recorder *recorder);

/* 1 with the store's answer, or 0. A tune, which checks it, also gets one that may not be lent. */
int recorder_stored_config(const struct recorder *recorder, struct config *out, struct error *err);
/* Opens the job's series, and loads the trials that may be reused, and any precedents of use. */
int recorder_open_series(struct recorder *recorder, struct error *err);
int recorder_keep(struct recorder *recorder, const struct entry *entry, struct error *err);
/* For a job that keeps no trials. It notes only that a config is wrong, or that its runs vary. */
int recorder_keep_finding(struct recorder *recorder, const struct config *config,
			  const struct outcome *outcome, struct error *err);
/* What its trials keep in "terms". */
uint32_t recorder_terms(const struct recorder *recorder);
/* How much better than the default a config in the history is; 0 if that cannot be said. */
double recorder_speedup(const struct recorder *recorder, const struct config *config);
/* Adds "elapsed" and the "best" answer to @ending. */
int recorder_sum_up(const struct recorder *recorder, json_t *ending, struct error *err);
