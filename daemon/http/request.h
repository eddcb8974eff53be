/* One HTTP request and its reply, as a route's handler sees them. */
#pragma once

#include <math.h>

#include "base/cancel.h"
#include "base/clock.h"
#include "base/json.h"
#include "daemon/engine/caller.h"
#include "daemon/engine/engine.h"
#include "daemon/http/resource_pool.h"

#define MAX_UPLOAD_BYTES ((uint64_t)64 << 30)
/* A body or a reply of up to this size is free. */
#define SMALL_BYTES ((uint64_t)64 << 10)

/* What a request takes from the daemon beyond its connection, so that no user takes it all. */
enum quota_kind {
	QUOTA_MEMORY,	/* in bytes, until the reply is sent */
	QUOTA_BATCH,	/* this and the rest are turns, which end with the handler */
	QUOTA_ANALYSIS, /* apart from batches, so that no query waits for a report */
	QUOTA_WAIT,
	QUOTA_KIND_COUNT,
};

struct request {
	struct engine *engine;
	struct MHD_Connection *connection;
	const struct route *route;
	const char *rest; /* of the path, after a route that ends in a slash */
	struct caller caller;
	struct text body;
	int upload; /* or the body, in a file */
	struct upload_check *upload_check;
	uint64_t body_bytes;
	struct error *refusal; /* found before the body's end */

	unsigned status;
	struct text reply;
	int download;		  /* or the reply, in a file */
	const char *content_type; /* NULL for JSON, or for a file's bytes */

	/* The server's own. */
	int socket;
	uint64_t announced_bytes; /* of the body, by the headers */
	bool is_from_network, may_tune;
	struct resource_pool *pools; /* what all requests draw on, by quota kind */
	uint64_t held[QUOTA_KIND_COUNT];
};

/* From the most open to the least. */
enum route_use {
	FOR_MONITORING, /* for anyone, and on the TCP port too */
	FOR_ANYONE,
	FOR_TUNING,
	FOR_TUNING_FILES, /* whose body is a file of any size */
	FOR_ADMINS,
};

struct route {
	const char *method;
	const char *path;
	const char *parameters; /* those it takes in the URL, each between spaces */
	enum route_use use;
	int (*handle)(struct request *request, struct error *err);
};

/* NULL if the URL lacks it, or it is empty. */
const char *request_parameter(const struct request *request, const char *name);
/* A URL parameter that is true or false, and false if it is absent. */
int request_flag(const struct request *request, const char *name, bool *out, struct error *err);
int request_body_json(const struct request *request, json_t **out, struct error *err);

void quota_pools_init(struct resource_pool pools[QUOTA_KIND_COUNT]);
/* Raises what @request holds to @amount, or gives ERR_BUSY. Admins have no limit. */
int request_raise_quota(struct request *request, enum quota_kind kind, uint64_t amount,
			struct error *err);
/* For a handler, before costly work. It may wait a moment, and gives ERR_BUSY if no turn comes. */
int request_take_turn(struct request *request, enum quota_kind kind, struct error *err);
/* Gives back what it holds of @first and the later kinds. */
void request_release_quotas(struct request *request, enum quota_kind first);

/* Takes over @json. It is an error if that is NULL, as json_pack() leaves it for a bad string. */
int request_reply(struct request *request, json_t *json, struct error *err);

/* For work that goes on until the daemon stops. */
static inline struct cancel_token request_cancel_token(const struct request *request)
{
	return (struct cancel_token){ INFINITY, &request->engine->stop, STOP_NOW };
}
