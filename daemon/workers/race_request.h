/* Asks a worker for a race. */
#pragma once

#include "daemon/workers/builds.h"
#include "protocol/race.h"

json_t *entrant_to_json(const struct workload *workload, const struct config *config,
			const struct built *built);
/* A worker that dies or hangs is the failure of the entrant that it was running. */
int race_with(struct worker *worker, const struct race *race, json_t *entrants,
	      const struct call_limits *limits, struct race_result *out, struct error *err);
