/* A new job's way into the store and the scheduler. */
#pragma once

#include "daemon/engine/engine.h"
#include "task/task.h"

struct submission {
	const struct task *task; /* to store, or NULL */
	uint32_t owner;
	json_t *status, *request;
	uint64_t id;
};

/* A job's first status: the fields of every job, and @details, which it takes over. Or NULL. */
json_t *submission_status(uint32_t owner, json_t *details);
/* Sets its id. ERR_BUSY if the limits leave no room. */
int submission_queue(struct engine *engine, struct submission *submission, struct error *err);
