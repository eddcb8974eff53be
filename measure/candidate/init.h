/*
 * A task's own init. It runs once for each set of inputs, and a file keeps what it made, so that
 * the reference and all configs get the same bits even if it is not deterministic.
 */
#pragma once

#include "measure/device/buffer.h"

struct init {
	const struct workload *workload;
	const struct config *config; /* for the arguments that depend on one */
	struct heartbeat *heartbeat;
	const char *path;		      /* of that file */
	struct buffer *inputs[TASK_MAX_ARGS]; /* filled and sealed; NULL for other arguments */
	bool *has_changed;		      /* gets, for each of them, whether init changed it */
};

/* Changes the inputs as init does. Its failure is ERR_INPUT. */
int init_apply(const struct init *init, struct error *err);
