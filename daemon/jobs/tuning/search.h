/* Starts a job's search from what the jobs before it have found. */
#pragma once

#include "daemon/jobs/tuning/recorder.h"

/* Adds what a search needs to the tuning: earlier trials, priors, and the config to beat. */
int job_search_open(struct recorder *recorder, struct error *err);
