/* The workers of a job that is measured here, and the scratch directory that they work in. */
#pragma once

#include "daemon/jobs/tuning/recorder.h"
#include "daemon/workers/dependency_tracker.h"
#include "daemon/workers/measurer.h"

/* Its parts point at each other, so it must stay where it is. */
struct job_workers {
	char *scratch;
	struct locking locking;
	struct dependency_tracker tracker;
	struct worker_config config;
	struct worker_measurer measurer;
};

/*
 * Becomes the measurer of the recorder's tuning. It settles the plan's toolchain, and gives the job
 * any gap in the confinement. Start from a zeroed one, and free it even after an error.
 */
int job_workers_start(struct job_workers *workers, struct recorder *recorder, struct error *err);
void job_workers_free(struct job_workers *workers);
#define autojobworkers CLEANUP(job_workers_free) struct job_workers
