/* What all the workers of one job have in common. */
#pragma once

#include "daemon/workers/device_lock.h"
#include "protocol/worker_request.h"
#include "task/device.h"

struct dependency_tracker;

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

/* The encoded request that opens a worker in @role. */
int worker_config_encode(const struct worker_config *config, enum worker_role role, json_t **out,
			 struct error *err);
