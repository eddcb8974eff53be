/* What the tuner is given. It knows no device and no store, only a measurer and a sink. */
#pragma once

#include "protocol/answer.h"
#include "protocol/race.h"
#include "tuner/strategy.h"

#define MEASURER_MAX_BATCH 16

/* What a check at another shape will cost, going by the job's own. */
struct nearby_costs {
	double reference_seconds; /* for one call */
	double build_seconds;	  /* of the kernel and the reference; 0 if one serves every shape */
};

struct measurer {
	size_t batch; /* how many configs to have building at once */
	bool builds_while_timing;
	bool has_one_result; /* for each config, as a recording has, so a second race tells nothing
			      */
	/* Starts building a config that will race soon. */
	int (*prepare)(struct measurer *self, const struct config *config, struct error *err);
	/*
	 * A config's failure is a result. An error is a fault of the host, or ERR_STOPPED. In a
	 * task with no reference, the first config to get through a race defines the right output.
	 */
	int (*race)(struct measurer *self, const struct race *race,
		    const struct cancel_token *cancel, struct race_result *out, struct error *err);
	/* As prepare(), for a race at another shape. NULL if there can be none. */
	int (*prepare_nearby)(struct measurer *self, const struct workload *workload,
			      const struct config *config, struct error *err);
	struct nearby_costs nearby_costs;
};

/* Where the results go. Each call returns when the record is safe. */
struct trial_sink {
	/* @budgeted is false for what is learnt on the side, as when an old leader fails. */
	int (*trial)(struct trial_sink *self, const struct trial *trial, bool budgeted,
		     struct error *err);
	/* Best first. Those after the first @leader_count were raced only for comparison. */
	int (*playoff)(struct trial_sink *self, const struct trial *ranking, size_t count,
		       size_t leader_count, struct error *err);
	int (*nearby)(struct trial_sink *self, const struct nearby_check *check, struct error *err);
	/* 1 with what was kept for @check's config under the task's present domain, or 0. */
	int (*find_nearby)(struct trial_sink *self, struct nearby_check *check, struct error *err);
};

struct tuning {
	const struct workload *workload;
	const struct strategy *strategy;
	uint64_t seed;
	size_t trials;			     /* at most this many new ones */
	double trial_seconds;		     /* the least to time a trial for; may be 0 */
	double timeout;			     /* for the record: the measurer enforces it */
	struct cancel_token cancel;	     /* for all of it, play-off included */
	struct history *history;	     /* trials to reuse; gains the new ones */
	struct history *set_aside;	     /* other trials on the same scale, or NULL */
	struct filter filter;		     /* the history holds only trials that fit it */
	const struct config *champion;	     /* what the store answers now, or NULL */
	struct timing champion_timing;	     /* as stored, if for this very workload; else zeroed */
	const struct config_set *listed;     /* the only configs that may be tried, or NULL */
	const struct priors *priors;	     /* may be NULL */
	const struct favourites *favourites; /* tune() sets it, for the play-off */
	struct measurer *measurer;
	struct trial_sink *sink;
	const char **warning; /* gets one for the user, if there is cause; may be NULL */
};

/* For a caller that has its trials measured elsewhere. @out keeps @cancel and @err. */
void search_init(struct search *out, const struct tuning *tuning, const struct cancel_token *cancel,
		 struct error *err);

/* Adds @trial to the history, and gives it to the sink. */
int tuning_record(const struct tuning *tuning, const struct trial *trial, bool budgeted,
		  struct error *err);
/* Over the task's own default, going by scores. 0 if that has none, or figures have no ratio. */
double tuning_speedup(const struct tuning *tuning, double score, double figure);
bool tuning_is_default(const struct tuning *tuning, const struct config *config);

static inline bool tuning_rules_out(const struct tuning *tuning, const struct outcome *outcome)
{
	return tuning->filter.reproducible && outcome->varies;
}

static inline bool tuning_must_stop(const struct tuning *tuning)
{
	return tuning->cancel.stop && *tuning->cancel.stop == STOP_NOW;
}
