/* Where requests meet a running job's leases. The job's thread keeps it open to the end. */
#pragma once

#include "daemon/jobs/leases.h"

struct desks *desks_new(void);
void desks_free(struct desks *desks);

/* Runs the job of @logbook, and returns what tune() would. */
int desk_serve(struct recorder *recorder, const struct tuning *tuning, const json_t *status,
	       struct error *err);

/* Waits for sole use of a job's leases. NULL if the job has no desk, or takes no more visits. */
struct leases *desk_enter(struct engine *engine, uint64_t job);
void desk_leave(struct leases *leases);
