/* The search of a job on a range. Each size that it measures has a series of its own. */
#pragma once

#include "daemon/jobs/tuning/client_measurer.h"
#include "daemon/jobs/tuning/recorder.h"

/*
 * Tunes the plan's range, stores its regions, and gives the job its answer. The configs are
 * measured by @client, or with NULL, by the measurer of the recorder's tuning.
 */
int range_job_run(struct recorder *recorder, struct race_client *client, struct error *err);
