/* What a worker answers. It has run a job's code, so the daemon checks all that it decodes. */
#pragma once

#include "protocol/race.h"

/* Start from a zeroed one. It owns what it points to. */
struct worker_reply {
	struct error error; /* its kind is 0 unless the request failed */
	bool must_restart;  /* the job's code has damaged the worker, or left a process running */
	bool child_died;    /* the one that it forked for this build or race, before the end */
	int wait_status;    /* of that child */

	/* Each of these answers one kind of request. */
	json_t *devices; /* a list, for device_from_json() */
	char *compiler_version;
	json_t *dependencies;
	struct race_result race;
	size_t outcome_count; /* in that result */
};

void worker_reply_free(struct worker_reply *reply);

json_t *worker_reply_to_json(const struct worker_reply *reply);
/* Fails only for a malformed one: the worker's own error goes to @out. Free @out either way. */
int worker_reply_from_json(const json_t *json, struct worker_reply *out, struct error *err);
