/* Runs a task's reference on the host, which leaves the right outputs in the scratch directory. */
#pragma once

#include "daemon/workers/builds.h"
#include "protocol/race.h"

/* Set the shop, and zero the rest. */
struct reference {
	const struct worker_config *shop;
	json_t *opening;
	struct worker worker;
	struct built built;
	json_t *shapes; /* that it has run at */
	double seconds; /* of a call at the job's own */
};

/* Does nothing if the task has none, or it has run at @race's shape. Its failure is ERR_INPUT. */
int reference_run(struct reference *reference, const struct race *race,
		  const struct cancel_token *cancel, struct error *err);
void reference_free(struct reference *reference);
