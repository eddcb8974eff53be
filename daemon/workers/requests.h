/* The requests of a job to an open worker, each with its time limits and its way to fail. */
#pragma once

#include "daemon/workers/worker.h"

/* What to build. Unlike a workload at another shape, it can be kept for as long as is needed. */
struct build_spec {
	json_t *shape, *config;
};

struct build_spec build_spec_of(const struct workload *workload, const struct config *config);
void build_spec_free(struct build_spec *spec);

struct build_result {
	char path[32];		/* relative to the scratch directory */
	struct outcome outcome; /* TRIAL_OK if there is a file */
	double seconds;		/* that it took */
};

/* Builds to out->path, under the CPU's lock. The config's failure is in @out. */
int worker_build(struct worker *worker, const struct build_spec *spec,
		 const struct cancel_token *cancel, struct build_result *out, struct error *err);
/* @paths are the configs' builds. If the worker dies or hangs, the one it ran has failed. */
int worker_race(struct worker *worker, const struct race *race, const char *const *paths,
		const struct call_limits *limits, struct race_result *out, struct error *err);
/* Adds the version of one of the job's compilers, or nothing if that does not run. */
int worker_compiler_version(struct worker *worker, const char *command,
			    const struct cancel_token *cancel, struct text *version,
			    struct error *err);
