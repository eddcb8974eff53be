/* One config tried on one device, and how it went. */
#pragma once

#include "task/workload/workload.h"

enum trial_status {
	TRIAL_OK,
	TRIAL_COMPILE,
	TRIAL_LAUNCH,
	TRIAL_CRASH,
	TRIAL_TIMEOUT,
	TRIAL_WRONG,
};

enum cache_mode {
	CACHE_COLD,
	CACHE_WARM,
	CACHE_MODEL, /* only the prepared inputs are cold, as a model's weights are */
	CACHE_ANY,   /* in a query: a model's record, else a cold one, else a warm one */
};

struct outcome {
	enum trial_status status;
	double seconds;	  /* the median call */
	double ratio;	  /* to the config that it was interleaved with */
	double spread;	  /* of that ratio between rounds, relative: a robust standard deviation */
	unsigned samples; /* timed calls */
	unsigned rounds;  /* turns that they were taken in */
	bool contended;	  /* timed without the device's lock, after the wait for it ran out */
	bool disturbed;	  /* other load took a good part of the CPUs that it was timed on */
	bool reported;	  /* by a client or a recording: we did not time it, or check its output */
	bool varies;	  /* two runs on the same inputs gave different bits */
	bool has_figure;  /* in place of a time, for a task with another goal */
	bool is_exact;	  /* a figure that is the same in every run, such as a size */
	double figure;
	char reason[4096]; /* for a failure: the cause on the first line, then any log */
};

/* Where a speedup lies, with 95% confidence. A zeroed one says that it is unconfirmed. */
struct interval {
	double low, high;
};

static inline bool interval_is_set(struct interval interval)
{
	return interval.low > 0;
}

struct trial {
	struct config config;
	struct outcome outcome;
	double score;	/* its time over the base config's, chained through the anchor */
	double speedup; /* over the default; 0 if that has no time */
	struct interval speedup_interval; /* only ever of a play-off's first place */
	double timeout;			  /* that it ran under */
	uint32_t terms; /* a hash of the confinement that it ran under; 0 for the usual */
};

/* How a config fared at awkward shapes around its workload's own. */
struct nearby_check {
	struct config config;
	/*
	 * It may answer for a shape within reach whose sizes, multiplied together, are at most this
	 * many times its own. 0 if it may answer for no other.
	 */
	double max_growth;
	bool has_fault;	  /* it ran there, and was wrong, crashed or hung */
	char reason[512]; /* why not, in one line */
};

const char *trial_status_name(enum trial_status status);
int trial_status_parse(const char *name, enum trial_status *out, struct error *err);
const char *cache_mode_name(enum cache_mode mode);
int cache_mode_parse(const char *name, enum cache_mode *out, struct error *err);

/* A trial's score if nothing was interleaved with it: above zero, and lower for a better one. */
double outcome_absolute_score(const struct outcome *outcome, enum goal goal);

void outcome_fail(struct outcome *outcome, enum trial_status status, const char *format, ...)
	PRINTF_LIKE(3, 4);
/* [low, high], or null. Anything else reads as a zeroed one. */
json_t *interval_to_json(struct interval interval);
struct interval interval_from_json(const json_t *json);
json_t *outcome_to_json(const struct outcome *outcome);
int outcome_from_json(const json_t *json, struct outcome *out, struct error *err);
