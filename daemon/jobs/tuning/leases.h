/*
 * A search whose trials a client measures: configs go out on leases, and outcomes come back. It is
 * for one thread at a time. What is out is kept in the job's status, so it outlives the daemon.
 */
#pragma once

#include "daemon/jobs/tuning/recorder.h"

/* A config that kills its client would otherwise kill each of its successors too. */
#define MAX_LEASE_ATTEMPTS 3

/* Their configs belong to struct leases, and not to each copy of the list. */
struct lease_list {
	size_t count;
	struct lease items[MAX_LEASES];
};

struct leases {
	struct recorder *recorder;
	const struct tuning *tuning;
	struct search search;
	struct lease_list out; /* those that await an outcome */
	int64_t issued;	       /* the number of the latest */
	double epoch;	       /* the Unix time at which clock_now() was 0 */
	double last_heard;
	bool has_next, is_exhausted;
	struct config next; /* proposed, and not yet on lease */
	bool has_failed;
	struct error cause; /* of the search's failure */
};

/* Goes on from the job's status. Start from a zeroed one, and free it even after an error. */
int leases_open(struct leases *leases, struct recorder *recorder, struct error *err);
void leases_free(struct leases *leases);

/* Appends up to @count leases of @seconds each to @granted: expired ones, then new ones. */
int leases_ask(struct leases *leases, size_t count, double seconds, json_t *granted,
	       struct error *err);
/* Notes that the client is alive. */
void leases_renew(struct leases *leases);
/* 1 once the outcome is on disk, or 0 if the lease was settled before. @note may be NULL. */
int leases_tell(struct leases *leases, const char *id, const struct outcome *outcome, json_t *note,
		struct error *err);

/* True when nothing is out and nothing is left, or the search has failed. */
bool leases_are_over(const struct leases *leases);
/* The error that ends a job if its client may not be silent for @seconds, or 0. */
int leases_check_silence(const struct job_spec *spec, double seconds, struct error *err);
/* 0 to go on, 1 if the job is done, or the error that it ends with. */
int leases_check_end(const struct leases *leases, struct error *err);
