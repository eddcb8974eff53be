/*
 * What `autotune report` shows. The daemon fills it in (analysis/), it crosses the socket as the
 * JSON of docs/report.md, and the command draws it (page/).
 *
 * A result is "relative" to the best of its series: a ratio, which is 1 for the best, or a
 * difference, which is 0. Higher is worse, and NaN stands for a failure.
 */
#pragma once

#include "base/arena.h"
#include "protocol/trial.h"

#define UNKNOWN_COUNT SIZE_MAX

/* One workload under one setup. */
struct series_summary {
	const char *task, *backend;
	json_t *shape;
	const char *target, *compiler, *driver, *method, *origin;
	const char *package; /* NULL or empty if it is from none */
	const char *machine; /* a short name for the target */
	size_t trials;
};

struct default_trial {
	json_t *config; /* NULL if the default was not tried */
	enum trial_status status;
	size_t number; /* its position among the trials, from 1 */
	double relative;
};

struct leader {
	json_t *config;
	double seconds, figure; /* one of the two is NaN */
	double score;
	double relative;      /* to the first leader */
	double spread, error; /* NaN if unknown; "error" is in the unit of "relative" */
	size_t samples;	      /* may be UNKNOWN_COUNT */
	double speedup, speedup_low, speedup_high; /* over the default; NaN unless confirmed */
	bool in_playoff, is_default, is_reported;
};

struct point {
	size_t trial; /* from 1 */
	double relative;
};

struct convergence {
	size_t every; /* one trial in so many is listed; 0 if their order is unknown */
	struct point *trials, *best;
	size_t trial_count, best_count;
};

struct value_effect {
	json_t *value;
	size_t trials, failed;
	double best, median; /* relative */
};

struct param_effect {
	const char *name;
	double influence; /* from 0 to 1 */
	struct value_effect *values;
	size_t value_count, values_left_out;
};

struct failure_cause {
	enum trial_status status;
	const char *cause;
	size_t count;
	json_t *config; /* the first that failed so */
};

struct series_analysis {
	struct series_summary summary;
	size_t failed, reported, contended;
	enum goal goal;
	bool is_difference;
	struct default_trial default_trial;
	struct leader *leaders;
	size_t leader_count;
	struct convergence convergence;
	struct param_effect *params; /* the most influential first */
	size_t param_count;
	json_t *constants;		/* the parameters that took one value only */
	struct failure_cause *failures; /* the commonest first */
	size_t failure_count, failures_left_out;
};

/* The last three are as in an answer. */
struct range_summary {
	const char *task, *backend, *target, *compiler, *method;
	json_t *shape;
	json_t *range, *regions, *regret;
};

struct target_summary {
	const char *target, *machine;
	size_t series, trials, autotvm_series;
};

/* Start from a zeroed one. It owns all that it points to. */
struct report {
	const char *task, *shape, *target; /* what was asked for; NULL or empty for any */
	size_t total_series, total_trials, total_targets;
	struct series_analysis *series; /* the latest first */
	size_t series_count;
	struct range_summary *ranges; /* likewise */
	size_t range_count;
	struct series_summary *coverage;
	size_t coverage_count;
	struct target_summary *targets;
	size_t target_count;

	struct arena arena;
	json_t *references;
};

void report_free(struct report *report);
#define autoreport CLEANUP(report_free) struct report

/* These return what lives as long as @report: zeroed memory, @json itself, and a UTF-8 copy. */
void *report_alloc(struct report *report, size_t count, size_t size);
json_t *report_keep(struct report *report, json_t *json);
const char *report_string(struct report *report, const char *string);
