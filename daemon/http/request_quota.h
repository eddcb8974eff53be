/* What a request takes from the daemon beyond its connection, so that no user takes it all. */
#pragma once

#include "daemon/engine/caller.h"
#include "daemon/http/resource_pool.h"

/* A body or a reply of up to this size is free. */
#define SMALL_BYTES ((uint64_t)64 << 10)

enum quota_kind {
	QUOTA_MEMORY,	/* in bytes, until the reply is sent */
	QUOTA_BATCH,	/* this and the rest are turns, which end with the handler */
	QUOTA_ANALYSIS, /* apart from batches, so that no query waits for a report */
	QUOTA_WAIT,
	QUOTA_KIND_COUNT,
};

/* What all requests draw on. */
struct quota_pools {
	struct resource_pool of[QUOTA_KIND_COUNT];
};

/* What one request holds. Start it zeroed, but for the first two. */
struct request_quota {
	struct quota_pools *pools;
	struct caller caller;
	uint64_t held[QUOTA_KIND_COUNT];
};

void quota_pools_init(struct quota_pools *pools);
void quota_pools_free(struct quota_pools *pools);

/* Raises what @quota holds to @amount, or gives ERR_BUSY. Admins have no limit. */
int request_quota_raise(struct request_quota *quota, enum quota_kind kind, uint64_t amount,
			struct error *err);
void request_quota_end_turns(struct request_quota *quota);
void request_quota_release(struct request_quota *quota);
