/* A worker's state: one task on one device, on its cores and within its confinement. */
#pragma once

#include "measure/candidate/workload_buffers.h"
#include "protocol/worker_request.h"

/* Start from a zeroed one, with the heartbeat and the scratch directory set in its buffers. */
struct session {
	char *compiler; /* NULL until it is opened */
	struct task *task;
	struct device *device;
	json_t *own_shape; /* that it was opened with */
	json_t *shape;	   /* of the workload, which a request may change */
	struct workload *workload;
	bool is_confined;
	struct workload_buffers buffers;
};

int session_open(struct session *session, const struct open_request *request, struct error *err);
/* Changes to another shape of the task, for checks there. NULL is the one that it opened with. */
int session_set_shape(struct session *session, json_t *json, struct error *err);
void session_free(struct session *session);
