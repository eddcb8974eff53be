/* Sets the tuner up for a job. */
#pragma once

#include "daemon/jobs/tuning/recorder.h"

struct job_search {
	struct tuning tuning;
	struct config champion;
};

/* All that the tuner needs to compare configs, but for a measurer. */
struct tuning job_tuning(struct recorder *recorder, struct cancel_token cancel);
/* Adds to search->tuning what a search needs: earlier trials, priors, and the config to beat. */
int job_search_open(struct job_search *search, struct recorder *recorder, struct error *err);
