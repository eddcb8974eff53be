/* The daemon's end of one worker process. A worker dies with the thread that started it. */
#pragma once

#include <sys/types.h>

#include "base/clock.h"
#include "protocol/channel.h"
#include "protocol/trial.h"

struct worker {
	const char *scratch;   /* its working directory; may be NULL */
	const json_t *opening; /* sent first to each process; may be NULL */

	pid_t pid; /* 0 while there is no process */
	int channel, errors;
	struct pulse *pulse;
};

struct call_limits {
	const struct cancel_token *cancel;
	double kernel_seconds; /* for one call of a kernel */
	double other_seconds;  /* for any other stretch without a sign of life */
};

/* What became of a call that the worker did not survive. */
struct casualty {
	unsigned entrant;
	struct outcome outcome; /* a crash or a timeout */
};

/*
 * Sends @request, starting a process if there is none. Returns 1 with a reply; 0 with a casualty;
 * or an error, the worker's own included. A death by a signal from outside is tried once more.
 */
int worker_call(struct worker *worker, const json_t *request, const struct call_limits *limits,
		json_t **reply, struct casualty *casualty, struct error *err);
/* Starts a process and opens the device, unless there is one. */
int worker_ready(struct worker *worker, const struct cancel_token *cancel, struct error *err);
/* Kills the process and all that it started. The worker can be called again. */
void worker_stop(struct worker *worker);
#define autoworker CLEANUP(worker_stop) struct worker
