/* Serves the daemon's requests in a worker. */
#pragma once

#include "measure/runner/session.h"
#include "protocol/worker_reply.h"

/* Fills in @reply, which is zeroed at first, unless it returns an error. */
int request_serve(struct session *session, const struct worker_request *request,
		  struct worker_reply *reply, struct error *err);
