/* Which devices can run a job, and the queues that lead to them. */
#pragma once

#include "base/digest.h"
#include "task/device.h"

/* A device takes jobs from all of its queues. */
enum likeness {
	SAME_MODEL,
	SAME_TARGET, /* one model comes with more cores or fewer, and so on */
	SAME_SETUP,  /* and compiler and driver, so that neither finds the other's trials stale */
	LIKENESS_COUNT,
};

struct digest_hex queue_of(const struct device *device, enum likeness likeness);

/* The first of these that is set decides. */
struct selector {
	const char *queue;
	const struct target *target;
	const char *device; /* as for --device */
};

bool selector_fits(const struct selector *selector, const struct device *device);
/* The queue that leads to @device, which fits @selector, and to no device that does not. */
struct digest_hex selector_queue(const struct selector *selector, const struct device *device);
