/* The tuning loop on a scripted device whose speed drifts. */
#pragma once

#include "tests/support/harness.h"
#include "tuner/tuner.h"

#define MAX_RECORDED 1024

/* Zero or less for a failure. @race counts from 0. */
typedef double scripted_cost(const struct config *config, enum race_kind kind, size_t race);

struct script {
	struct measurer measurer;
	struct trial_sink sink;
	struct history history;
	struct tuning tuning;
	scripted_cost *cost;
	bool has_no_time_for_playoff;
	size_t races, tried_count, ranked_count;
	struct config tried[MAX_RECORDED], ranking[RACE_MAX_CONFIGS];
	double scores[MAX_RECORDED];
	struct trial winner; /* of the latest play-off */
};

struct script *script_of(const char *fields, const char *strategy, size_t trials,
			 scripted_cost *cost);
/* Runs it, and checks that no config was tried twice. */
struct script *tuned(struct script *script);
