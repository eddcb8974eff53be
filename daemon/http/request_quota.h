/* What a request takes from the daemon beyond its connection, so that no user takes it all. */
#pragma once

#include "daemon/http/access.h"
#include "daemon/http/quota.h"

/* A body or a reply of up to this size is free. */
#define SMALL_BYTES ((uint64_t)64 << 10)

enum toll {
	TOLL_MEMORY,   /* in bytes, until the reply is sent */
	TOLL_BATCH,    /* this and the rest are turns, which end with the handler */
	TOLL_ANALYSIS, /* apart from batches, so that no query waits for a report */
	TOLL_WAIT,
	TOLL_COUNT,
};

struct tolls {
	struct quota quotas[TOLL_COUNT];
};

/* What one request holds. Start it zeroed, but for the first two. */
struct tab {
	struct tolls *tolls;
	struct caller caller;
	uint64_t held[TOLL_COUNT];
};

void tolls_init(struct tolls *tolls);
void tolls_free(struct tolls *tolls);

/* Raises what @tab holds to @amount, or gives ERR_BUSY. Admins pay nothing. */
int tab_raise(struct tab *tab, enum toll toll, uint64_t amount, struct error *err);
void tab_end_turns(struct tab *tab);
void tab_close(struct tab *tab);
