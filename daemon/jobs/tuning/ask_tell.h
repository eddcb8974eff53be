/* Lets requests to ask and tell reach the leases of a running job. */
#pragma once

#include "daemon/jobs/tuning/leases.h"
#include "daemon/jobs/tuning/race_leases.h"

/* A job has one of the two. */
struct job_leases {
	struct leases *single; /* for one request at a time */
	struct race_leases *raced;
};

struct ask_tell_registry *ask_tell_registry_new(void);
void ask_tell_registry_free(struct ask_tell_registry *registry);

/* Serves the job's leases until it ends, and returns what tune() would. */
int ask_tell_serve(struct recorder *recorder, struct error *err);

/* Waits for the use of a job's leases. NULL if they are not being served, or no longer. */
struct job_leases *ask_tell_acquire(struct engine *engine, uint64_t job);
void ask_tell_release(struct job_leases *leases);
