/* Several jobs of one command, which a fleet runs at the same time. */
#pragma once

#include "cli/jobs/following.h"
#include "cli/jobs/job_view.h"

/* Start it zeroed, but for the first field. */
struct job_set {
	struct invocation *invocation;
	size_t width; /* how many to keep going; at least 1 */
	struct set_member {
		struct job job;
		void *tag;
	} * members;
	size_t count, capacity;
};

/* Cancels the jobs that are left. */
void job_set_free(struct job_set *set);
#define autojobset CLEANUP(job_set_free) struct job_set

/* Sets its width to the count of devices like @device, or with NULL, of all that take jobs. */
int job_set_fit_to_fleet(struct job_set *set, const char *device, struct error *err);
/*
 * Submits @request, for any device like the one that it names. Returns 0 with nothing done if a job
 * of the set must end first, and 1 otherwise.
 */
int job_set_add(struct job_set *set, json_t *request, void *tag, struct error *err);
/* Waits for any job to end, and takes it out. Ctrl-C cancels them all. */
int job_set_wait(struct job_set *set, bool shows_progress, struct job *job, void **tag,
		 struct error *err);
