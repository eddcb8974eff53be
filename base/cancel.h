/* A token that tells a long wait when to give up. */
#pragma once

#include <stdatomic.h>

#include "base/error.h"

enum stop_request {
	STOP_NONE,
	STOP_SOON, /* cancelled: keep what was found */
	STOP_NOW,  /* shutting down: leave the job to be resumed */
};

/* Every wait in a job ends at the deadline, or when *stop reaches @yields_to. */
struct cancel_token {
	double deadline;
	const atomic_int *stop; /* may be NULL */
	enum stop_request yields_to;
};

/* 0 until the token is cancelled or its deadline has passed, then ERR_STOPPED. */
int cancel_check(const struct cancel_token *cancel, struct error *err);
