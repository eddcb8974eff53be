/* A worker's state: one workload on one device, and the requests that it serves for it. */
#pragma once

#include "measure/candidate/workload_buffers.h"

struct session {
	json_t *opening; /* the request, which owns strings that the rest borrow */
	struct task *task;
	struct device *device;
	json_t *shape; /* of the workload, which a request may change */
	struct workload *workload;
	bool is_confined;
	struct workload_buffers buffers;
};

/* Serves one request of the daemon's. docs/architecture.md lists them. */
int session_serve(struct session *session, json_t *request, json_t **reply, struct error *err);
int session_open(struct session *session, json_t *request, json_t **reply, struct error *err);
/* Goes over to another shape of the task, for checks there. NULL is the one that it opened with. */
int session_set_shape(struct session *session, json_t *json, struct error *err);
/* True if the daemon must end this worker, and with it whatever the job's code left running. */
bool session_is_spent(const struct session *session);
void session_free(struct session *session);
