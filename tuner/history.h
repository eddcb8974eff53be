/* What a search knows: each config that has been tried or is being tried, once. */
#pragma once

#include "protocol/trial.h"
#include "tuner/config_set.h"

/* How a config fared. history_config() says which. */
struct observation {
	bool pending; /* proposed, with no outcome yet */
	enum trial_status status;
	bool varies; /* its runs differ, which under a filter counts as a failure */
	double score;
	double error; /* the relative standard error of its ratio; 0 if it has none */
	double seconds;
	double figure; /* if the task's goal is no time */
	char *cause;   /* of a failure */
};

/* A zeroed history is empty. Adding to it moves the observations. */
struct history {
	struct observation *items;
	size_t count, capacity;
	struct config_set configs; /* at the same positions */
};

void history_free(struct history *history);
/* NULL if @config is unknown, or there is no @history. */
struct observation *history_find(const struct history *history, const struct config *config);
/* Notes that @config has been proposed, unless it is known already. */
struct observation *history_mark_pending(struct history *history, const struct config *config);
/* Adds a trial, or replaces what was known of its config. */
void history_add(struct history *history, const struct trial *trial);

static inline struct config history_config(const struct history *history,
					   const struct observation *observation)
{
	return config_set_get(&history->configs, (size_t)(observation - history->items));
}

static inline bool observation_succeeded(const struct observation *observation)
{
	return observation && !observation->pending && observation->status == TRIAL_OK;
}

/* Varying bits do not count: the config works for whoever can accept them. */
static inline bool observation_failed(const struct observation *observation)
{
	return observation && observation->cause && !observation->varies;
}

/* Infinite unless it succeeded. */
double observation_score(const struct observation *observation);

/* An order that does not depend on when they were tried. */
int history_compare_configs(const struct history *history, const struct observation *a,
			    const struct observation *b);
/* The best successes, best first. Returns how many, at most @limit. */
size_t history_leaders(const struct history *history, const struct observation **leaders,
		       size_t limit);
/* Sets an error that gives the commonest cause of failure. */
int history_explain_failure(const struct history *history, struct error *err);
