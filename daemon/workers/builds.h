/* A job's compiles, run side by side by a pool of workers. For use by the job's thread only. */
#pragma once

#include "daemon/workers/requests.h"

struct builds;

/* @width is how many may run at once. */
int builds_new(const struct worker_config *config, size_t width, struct builds **out,
	       struct error *err);
void builds_free(struct builds *builds);

/* Starts a build, unless it is under way or done. @workload may be at any shape of the task. */
int builds_request(struct builds *builds, const struct workload *workload,
		   const struct config *config, struct error *err);
/* Waits for a requested build. Its file stays until some hundreds of others have been requested. */
int builds_wait(struct builds *builds, const struct workload *workload, const struct config *config,
		const struct cancel_token *cancel, struct build_result *out, struct error *err);
/* Waits until no compiler runs. */
int builds_drain(struct builds *builds, const struct cancel_token *cancel, struct error *err);
/* Gives up the builds that are not done. */
void builds_abandon(struct builds *builds);
