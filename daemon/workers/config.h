/* What all the workers of one job have in common. */
#pragma once

#include "daemon/engine/engine.h"
#include "daemon/workers/dependency_tracker.h"
#include "daemon/workers/device_lock.h"
#include "protocol/trial.h"
#include "task/device.h"

struct worker_config {
	const struct settings *settings;
	const struct workload *workload;
	const struct device *device;
	const char *store;   /* its directory, to be kept from the workers */
	const char *scratch; /* an empty directory of the job's own */
	enum cache_mode cache;
	uint64_t seed;
	double timeout; /* for one call of a kernel */
	struct locking *locking;

	const char *compiler;		    /* the caller's command, or NULL for the engine's */
	json_t *environment;		    /* the caller's variables; may be NULL */
	bool trusts_caller;		    /* so workers may read the paths that those two name */
	struct dependency_tracker *tracker; /* may be NULL */
};

/* The request that sets a worker up to "build", to "time", or to run the "reference". */
json_t *worker_config_opening(const struct worker_config *shop, const char *role);

#define SCRATCH_OF_THREAD "thread-"

/* Makes an empty directory. @name is a job's number, or SCRATCH_OF_THREAD and a thread's. */
int scratch_make(const struct engine *engine, const char *name, char **out, struct error *err);
