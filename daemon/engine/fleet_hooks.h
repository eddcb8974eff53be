/*
 * The events at which a job involves the fleet. A member registers these when it joins. All else
 * that it needs of jobs, it reads from the store when job_changes wakes it.
 */
#pragma once

#include "protocol/job.h"
#include "store/db/store.h"
#include "task/device.h"

struct fleet;

/* Where a new job runs. */
struct placement {
	/* What it asks for: a target, or else a device as --device names it. */
	const struct target *target;
	const char *device;
	bool spread, wait; /* as in its spec */

	const struct device *own;  /* this host's device that fits, or NULL */
	const struct device *home; /* the same, if it takes jobs */

	/* The fleet sets these for a job that it takes. */
	bool is_outbound;
	struct digest_hex id;
	struct digest_hex queue;      /* empty while no device that fits is known */
	struct target *remote_target; /* owned: of such a device, if there is no home */
};

struct fleet_hooks {
	/* A new job may run elsewhere. If it has no home, @why_not says why. */
	int (*on_placement)(struct fleet *fleet, struct placement *placement,
			    const struct error *why_not, struct error *err);
	/* An outbound job has been added in @txn. An error undoes that. */
	int (*on_outbound)(struct fleet *fleet, struct txn *txn, const struct job *job,
			   const json_t *request);
	/* A running job has work for another host. 1 with the outbound job's @id, or else 0. */
	int (*send_part)(struct fleet *fleet, const struct job *whole, json_t *request,
			 uint64_t *id, struct error *err);
	int (*withdraw_part)(struct fleet *fleet, uint64_t id, struct error *err);
};
