/* One HTTP request and its reply, as a route's handler sees them. */
#pragma once

#include <math.h>

#include "base/cancel.h"
#include "base/clock.h"
#include "base/json.h"
#include "daemon/engine/engine.h"
#include "daemon/http/request_quota.h"

#define MAX_UPLOAD_BYTES ((uint64_t)64 << 30)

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
	uint64_t announced_bytes;
	bool is_from_network, is_tuner;
	struct request_quota quota;
};

/* From the most open to the least. */
enum route_use {
	FOR_MONITORING, /* for anyone, and on the TCP port too */
	FOR_ANYONE,
	FOR_TUNERS,
	FOR_TUNERS_FILES, /* whose body is a file of any size */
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
/* For a handler, before costly work. It may wait a moment, and gives ERR_BUSY if no turn comes. */
int request_take_turn(struct request *request, enum quota_kind kind, struct error *err);

/* Takes over @json. It is an error if that is NULL, as json_pack() leaves it for a bad string. */
int request_reply(struct request *request, json_t *json, struct error *err);

/* For work that goes on until the daemon stops. */
static inline struct cancel_token request_cancel_token(const struct request *request)
{
	return (struct cancel_token){ INFINITY, &request->engine->stop, STOP_NOW };
}
