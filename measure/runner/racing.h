/* Runs a race: loads the candidates, checks them, and times them in turns. */
#pragma once

#include "measure/candidate/workload_buffers.h"
#include "protocol/race.h"

/* @paths are the candidates' builds. A candidate's failure is in @out; an error is the host's. */
int racing_run(struct workload_buffers *buffers, const struct race *race, const char *const *paths,
	       struct race_result *out, struct error *err);
