/* One built config, loaded on a rig, with the buffers that are its own. */
#pragma once

#include "measure/candidate/plan.h"
#include "measure/candidate/workload_buffers.h"

struct entrant {
	struct workload_buffers *buffers;
	unsigned number; /* in its race */
	const char *path;
	struct plan plan;
	struct program *program;
	struct buffer own[TASK_MAX_ARGS]; /* scratch space, and prepared inputs */
};

/* Loads the build at @path, and runs the steps that prepare its inputs. */
int entrant_load(struct entrant *entrant, struct workload_buffers *buffers, unsigned number,
		 const struct config *config, const char *path, struct error *err);
/* Runs those steps again, after the inputs have changed. */
int entrant_prepare(struct entrant *entrant, struct error *err);
/* Redraws the rig's inputs, and loads the entrant anew. Others must not run until they are back. */
int entrant_change_inputs(struct entrant *entrant, enum input_set inputs, enum outlier outlier,
			  struct error *err);
/* Safe on a zeroed entrant, and after a failed load. */
void entrant_free(struct entrant *entrant);

/* Resets the outputs, flushes the caches if the rig is cold, and then makes one timed call. */
int entrant_call(struct entrant *entrant, unsigned poison, double *seconds, struct error *err);
/*
 * The same, but a call that the device held back is discarded and made again after a pause. Returns
 * RUN_WAS_HELD_BACK if that does not help, and then pauses no more until a call is free of it.
 */
int entrant_time(struct entrant *entrant, unsigned poison, double *seconds, struct error *err);
/* ERR_CANDIDATE if anything was written that should not have been. That spoils the rig. */
int entrant_check_bounds(struct entrant *entrant, struct error *err);
