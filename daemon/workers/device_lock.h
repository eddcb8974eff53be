/*
 * An advisory lock per device, shared by all engines on the host. A timing holds it alone.
 * Compilers hold the CPU's together, which keeps them off the cores while anything is timed there.
 */
#pragma once

#include "base/cancel.h"
#include "daemon/engine/settings.h"
#include "task/device.h"

enum lock_mode {
	LOCK_TO_COMPILE,
	LOCK_TO_TIME,
};

/* How the threads of one job wait. A lock may be held for ever, so only the first wait is long. */
struct locking {
	const struct settings *settings;
	double wait;
	atomic_bool is_stuck; /* the last wait ran out */
};

struct device_lock {
	int fd;	     /* closing it releases the lock */
	bool missed; /* the wait ran out, or there is no file; the work goes on anyway */
};

/* How long a job with a @budget, or with 0, waits for a lock. */
double device_lock_wait(const struct settings *settings, double budget);
/* Fails if the lock's file cannot be opened, in which case every timing would be "contended". */
int device_lock_check(const struct settings *settings, const char *device, struct error *err);
void device_lock_release(struct device_lock *lock);
#define autolock CLEANUP(device_lock_release) struct device_lock

/* These fail only when @cancel fires. Start from { .fd = -1 }. */
int device_lock_take(struct device_lock *lock, struct locking *locking, const char *device,
		     enum lock_mode mode, const struct cancel_token *cancel, struct error *err);

/* For work on the host's cores that is not timed. */
static inline int device_lock_share_cpu(struct device_lock *lock, struct locking *locking,
					const struct cancel_token *cancel, struct error *err)
{
	return device_lock_take(lock, locking, CPU_DEVICE, LOCK_TO_COMPILE, cancel, err);
}
