/* Runs a task's reference on the host, which leaves the right outputs in the scratch directory. */
#pragma once

#include "daemon/workers/requests.h"

struct reference_runner {
	struct worker worker;
	struct build_result built;
	json_t *shapes; /* that it has run at */
	double seconds; /* of a call at the job's own shape */
};

void reference_runner_init(struct reference_runner *runner, const struct worker_config *config);
/* Does nothing if the task has none, or it has run at @race's shape. Its failure is ERR_INPUT. */
int reference_runner_run(struct reference_runner *runner, const struct race *race,
			 const struct cancel_token *cancel, struct error *err);
void reference_runner_free(struct reference_runner *runner);
