/*
 * Passes the leases of a raced job from its thread to the requests that ask and tell, one at a time
 * and under the device's lock. They are not on disk: after a restart, the race begins again.
 */
#pragma once

#include <pthread.h>

#include "daemon/jobs/tuning/client_measurer.h"
#include "daemon/jobs/tuning/recorder.h"
#include "daemon/workers/device_lock.h"

/* Follows the job's number in their ids. */
#define RACE_LEASE_MARK "-r"

struct race_leases {
	/* For the job's thread. */
	struct race_client client;
	struct recorder *recorder;
	struct locking locking;
	struct device_lock lock;
	bool has_lock;
	enum lock_mode lock_mode;
	json_t *stored_note;

	pthread_mutex_t mutex; /* for the rest */
	pthread_cond_t changed;
	struct race_lease lease;
	char id[48];
	bool is_closed;
	unsigned grants; /* of this lease */
	unsigned askers; /* that are waiting */
	double granted_at, heard_at, deadline;
	struct lease_result *result; /* for the report; NULL unless a lease awaits one */
	json_t *note;
};

void race_leases_init(struct race_leases *leases, struct recorder *recorder);
/* Ends every wait to ask. */
void race_leases_close(struct race_leases *leases);
void race_leases_free(struct race_leases *leases);

/* Appends the lease to @granted if one comes soon, or is out. False if none will ever come. */
bool race_leases_ask(struct race_leases *leases, json_t *granted);
/* Notes that the client is alive. */
void race_leases_renew(struct race_leases *leases);
/* 1 if the report counts, or 0 if the lease @id is no longer out. */
int race_leases_tell(struct race_leases *leases, const char *id, const struct race_report *report,
		     struct error *err);
