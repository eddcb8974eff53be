/*
 * What a worker is doing, on a page that it shares with the daemon. A message for each call would
 * wake the daemon in the middle of timings.
 */
#pragma once

#include <stdatomic.h>

struct heartbeat {
	atomic_uint beats;  /* rises as each call of a kernel starts, and as it ends */
	atomic_uint config; /* the index in its race of the one that fails if the worker dies now */
	atomic_bool in_kernel;
};
