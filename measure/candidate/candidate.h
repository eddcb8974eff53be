/* One built config, loaded on a device, with the buffers that are its own. */
#pragma once

#include "measure/candidate/plan.h"
#include "measure/candidate/workload_buffers.h"

struct candidate {
	struct workload_buffers *buffers;
	unsigned number; /* in its race */
	const char *path;
	struct plan plan;
	struct program *program;
	/* Scratch space, prepared inputs, and outputs whose size depends on the config. */
	struct buffer own[TASK_MAX_ARGS];
	struct buffer originals[TASK_MAX_ARGS]; /* of such outputs, if they are readwrite */
};

/* The buffer for an argument, and not what was prepared from it. A scalar's has no memory. */
static inline const struct buffer *candidate_argument(const struct candidate *candidate,
						      size_t index)
{
	const struct buffer *shared = &candidate->buffers->args[index];

	return shared->memory ? shared : &candidate->own[index];
}

/* What a readwrite output holds before each call. Any other argument's has no memory. */
static inline const struct buffer *candidate_original(const struct candidate *candidate,
						      size_t index)
{
	const struct buffer *shared = &candidate->buffers->originals[index];

	return shared->memory ? shared : &candidate->originals[index];
}

/* Loads the build at @path, and runs the steps that prepare its inputs. */
int candidate_load(struct candidate *candidate, struct workload_buffers *buffers, unsigned number,
		   const struct config *config, const char *path, struct error *err);
/* Runs those steps again, after the inputs have changed. */
int candidate_prepare(struct candidate *candidate, struct error *err);
/* Gives its code and its own buffers new memory. Its next call is then like a first one. */
int candidate_renew(struct candidate *candidate, struct error *err);
/* Gives it the threads and the cores that its calls get. */
void candidate_use_threads(const struct candidate *candidate);
/* Redraws the shared inputs, and reloads it. No other may run until they are restored. */
int candidate_change_inputs(struct candidate *candidate, enum input_set inputs,
			    enum outlier outlier, struct error *err);
/* Safe on a zeroed candidate, and after a failed load. */
void candidate_free(struct candidate *candidate);

/* Resets the outputs, flushes the caches in cold mode, and then makes one timed call. */
int candidate_call(struct candidate *candidate, unsigned poison, double *seconds,
		   struct error *err);
/*
 * The same, but a call that the device held back is discarded and made again after a pause. Returns
 * RUN_WAS_HELD_BACK if that does not help, and then pauses no more until a call is free of it.
 */
int candidate_time(struct candidate *candidate, unsigned poison, double *seconds,
		   struct error *err);
/* ERR_CANDIDATE if anything was written that should not have been. The buffers are then corrupt. */
int candidate_check_bounds(struct candidate *candidate, struct error *err);
