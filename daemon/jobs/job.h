/* One job from its start to its last status. */
#pragma once

#include <stdatomic.h>

#include "daemon/engine/engine.h"
#include "daemon/http/access.h"
#include "store/records/jobs.h"

/* Runs a claimed job. It is left queued only on STOP_NOW, or if its end cannot be recorded. */
int job_run(struct engine *engine, uint64_t id, const atomic_int *stop, struct error *err);

bool job_has_ended(const json_t *status);
/* ERR_FORBIDDEN unless @caller is the job's owner or an admin. */
int job_check_owner(const json_t *status, const struct caller *caller, struct error *err);
/* Tells the fleet that a job which was sent out is no longer wanted. Other jobs need no telling. */
int job_withdraw(struct txn *txn, const json_t *status);
/* Records the end of a job, as "done", "failed" or "cancelled", with any other @changes. */
int job_end(struct txn *txn, uint64_t id, const char *state, json_t *changes);
