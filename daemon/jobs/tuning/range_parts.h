/* The searches at single sizes that a job on a range has other hosts of its fleet make. */
#pragma once

#include "daemon/jobs/tuning/recorder.h"

#define MAX_PARTS 16

/* Set the recorder, and zero the rest. */
struct range_parts {
	const struct recorder *recorder;
	struct {
		struct range_point point;
		uint64_t job; /* 0 once it has been collected */
	} items[MAX_PARTS];
	size_t count;
};

/* Does nothing unless another host has the same setup. Of the two limits, one may be 0 for none. */
int range_parts_send(struct range_parts *parts, struct range_point point, size_t trials,
		     double seconds, struct error *err);
/*
 * Waits for the part at @point if a host is running it, and takes it back if none has begun.
 * Returns how many trials it made.
 */
int range_parts_collect(struct range_parts *parts, struct range_point point,
			const struct cancel_token *cancel, struct error *err);
/* Withdraws those that were not collected. */
void range_parts_free(struct range_parts *parts);
