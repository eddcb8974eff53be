/* One job from its start to its last status. */
#pragma once

#include "daemon/jobs/kinds/kind.h"

/* Runs a claimed job. It stays in the queue only on STOP_NOW, or if its end cannot be recorded. */
int job_run(struct engine *engine, uint64_t id, const struct job_kind *kind, const atomic_int *stop,
	    struct error *err);
