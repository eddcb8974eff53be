/* What another tuner measured, in whichever format it came. */
#pragma once

#include "base/digest.h"
#include "base/json.h"

/* One kernel at one size on one machine. */
struct recording {
	/*
	 * The definition of an external task, which makes a valid workload. Its shape is the
	 * recorded one, each parameter has the sorted values of the trials, and there is no
	 * default. The name is never a built-in task's.
	 */
	json_t *task;
	char *objective; /* the name of what ranks its configs, or NULL if that is their run time */
	bool has_name;	 /* false if the name came from the file's own name, or is a stand-in */
	char *target;	 /* in its canonical spelling */
	struct digest digest; /* of the configs and their outcomes */
	/*
	 * At least one. Each config comes once, in the file's order, with its last outcome, unless
	 * it was ever wrong:
	 * {"config", "status", "seconds"}, and "reason" for a failure, or "samples" and "spread" if
	 * the file has the single times. If the task's goal is not time, "figure" replaces
	 * "seconds".
	 */
	json_t *trials;
	json_t *problems; /* {"record", "message"} for each that was left out, counted from 1 */
};

/* Each may be NULL. */
struct recording_hints {
	const char *name, *target; /* in place of what the file says */
	const char *file;	   /* its name, which stands in for what it does not say */
	const char *goal;	   /* "minimise" or "maximise": which way its objective is better */
};

/* Takes a zeroed one too. */
void recording_free(struct recording *recording);
#define autorecording CLEANUP(recording_free) struct recording
