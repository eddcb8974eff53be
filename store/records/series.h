/* A series is all the trials of one workload under one setup. Only they can be compared. */
#pragma once

#include "store/records/playoff_result.h"
#include "store/records/setups.h"

struct series {
	const struct workload *workload;
	struct digest id;
	bool is_shared;	       /* with a fleet */
	const char *fleet_job; /* the job's id in the fleet, or NULL; the caller's to set */
};

/* Creates the series if it is new. @setup must be of the workload's own target and source. */
int series_open(struct txn *txn, const struct workload *workload, const struct setup *setup,
		struct series *out);

#define NOT_LISTED UINT64_MAX

/*
 * Keeps a trial of @job, as number @position in the job's list. An earlier trial of the same
 * config is kept too, but no longer answers, unless this one only ran out of time.
 */
int series_add_trial(struct txn *txn, const struct series *series, const struct trial *trial,
		     uint64_t job, uint64_t position);

/* Its served places then outrank all single trials, but for the answers under other filters. */
int series_add_playoff(struct txn *txn, const struct series *series,
		       const struct playoff_result *result, uint64_t job);

/*
 * These hold for the workload's source and shape, whichever series of it they were learnt in. A
 * check counts only under the task's present domain, and one that failed outranks any that passed.
 */
int series_add_nearby(struct txn *txn, const struct series *series,
		      const struct nearby_check *check);
/* 1 with what was kept for @check's config, or 0. */
int series_find_nearby(struct txn *txn, const struct series *series, struct nearby_check *check);
/* Notes that two runs gave different bits, as a trial that varies does. */
int series_add_variation(struct txn *txn, const struct series *series, const struct config *config);
/* Visits the configs that have varied and then those that were wrong, as trials with no time. */
int series_each_fault(struct txn *txn, const struct series *series,
		      int (*visit)(const struct trial *trial, void *context), void *context);

/* 1 if any of the config's trials had the same status and time as @trial, or else 0. */
int series_has_trial(struct txn *txn, const struct series *series, const struct trial *trial);

/* Of all series, with those that later trials of their configs have replaced. */
int series_count_all_trials(struct txn *txn, size_t *count);

/* Stands for the job of any trial that was made for the same job in the fleet, on any host. */
#define SAME_FLEET_JOB UINT64_MAX

/* Visits the latest trial of each config that the workload still allows. */
int series_each_trial(struct txn *txn, const struct series *series,
		      int (*visit)(const struct trial *trial, uint64_t job, void *context),
		      void *context);
