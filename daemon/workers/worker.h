/* The daemon's end of one worker process. A worker dies with the thread that started it. */
#pragma once

#include <sys/types.h>

#include "base/clock.h"
#include "daemon/workers/device_lock.h"
#include "protocol/heartbeat.h"
#include "protocol/worker_reply.h"
#include "protocol/worker_request.h"
#include "task/workload/range.h"

/* What all the workers of one job have in common. */
struct worker_config {
	const struct settings *settings;
	const struct workload *workload;
	const struct range *range; /* of that workload's shape, or NULL */
	const struct device *device;
	const char *store;   /* its directory, to be kept from the workers */
	const char *scratch; /* an empty directory of the job's own */
	enum cache_mode cache;
	uint64_t seed;
	double timeout; /* for one call of a kernel */
	struct locking *locking;

	const char *compilers[LANGUAGE_COUNT]; /* that the caller or the task names; or NULL */
	json_t *environment;		       /* the caller's variables; may be NULL */
	bool trusts_caller;		       /* so workers may read the paths that those name */
	struct dependency_tracker *tracker;    /* may be NULL */
};

/* The command that the job's files in @language are compiled with. */
const char *worker_config_compiler(const struct worker_config *config,
				   const struct language *language);

/* Set the first two fields, and zero the rest. The process starts when it is first needed. */
struct worker {
	const struct worker_config *config; /* NULL for one that only describes devices */
	enum worker_role role;

	pid_t pid; /* 0 while there is no process */
	int channel, errors;
	struct heartbeat *heartbeat;
};

struct call_limits {
	const struct cancel_token *cancel;
	double kernel_seconds; /* for one call of a kernel */
	double other_seconds;  /* for any other stretch without a sign of life */
};

/* How a worker died, or was killed for taking too long, during a request. */
struct worker_death {
	unsigned config;	/* the index of the one that it was running */
	struct outcome outcome; /* a crash or a timeout */
};

/*
 * Returns 1 with a @reply, 0 with a @death, or an error, the worker's own included. After a death
 * by a signal from outside, it tries once more. Pass a zeroed @reply, and free it in every case.
 */
int worker_ask(struct worker *worker, const struct worker_request *request,
	       const struct call_limits *limits, struct worker_reply *reply,
	       struct worker_death *death, struct error *err);
/* Starts a process and opens the device, unless there is one. */
int worker_start(struct worker *worker, const struct cancel_token *cancel, struct error *err);
/* Kills the process and all that it started. The worker can be asked again. */
void worker_stop(struct worker *worker);
#define autoworker CLEANUP(worker_stop) struct worker
