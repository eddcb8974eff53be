/* A kind of job. Each is a file here, and a row in table.c. */
#pragma once

#include "daemon/engine/allowance.h"
#include "daemon/engine/caller.h"
#include "daemon/jobs/tuning/recorder.h"

/* A new job, on its way from a request to the queue. */
struct submission {
	struct engine *engine;
	struct caller caller;
	json_t *request;	 /* borrowed */
	const json_t *recording; /* the trials of an uploaded recording, or NULL */
	bool must_stay;		 /* on this host */

	/* submission_check() sets the rest. */
	struct job job;
	struct job_plan plan;	 /* if its kind has a workload */
	const struct task *task; /* to store, or NULL */
};

/* A job whose turn has come. */
struct job_run {
	struct engine *engine;
	struct job job; /* as it was at the start, and then with its results */
	json_t *request;
	struct cancel_token cancel;
	struct job_plan plan; /* if its kind has a workload */
	struct recorder recorder;
};

#define METHOD_BIT(method) (1U << (method))

struct job_kind {
	const char *name; /* "kind" in requests and statuses */
	unsigned methods; /* that tell it from others of that name; 0 if it has no workload */
	bool is_search;

	const char *queue;	      /* where it waits; NULL for its device's queue */
	struct allowance concurrency; /* how many run from that queue at a time */
	bool is_preemptible;
	bool needs_service; /* once its client has gone, so a private engine leaves it queued */

	/* Checks what the plan does not, and adds to the job's status. Below 0 refuses the job. */
	int (*admit)(struct submission *submission, struct error *err);
	/* Returns 0 if the job is done, and ERR_STOPPED on STOP_NOW. */
	int (*run)(struct job_run *run, struct error *err);
};
