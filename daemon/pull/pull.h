/* A job that downloads packages. It is the only thing that makes the daemon use the network. */
#pragma once

#include "base/cancel.h"
#include "daemon/engine/engine.h"

/* Finds what is wrong with a request without asking any server. */
int pull_check(struct engine *engine, json_t *request, struct error *err);
/* Appends to @reports for each package. One that fails stops no other, but fails the job. */
int pull_run(struct engine *engine, uint64_t job, json_t *request,
	     const struct cancel_token *cancel, json_t *reports, struct error *err);
