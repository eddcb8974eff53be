/* Builds a library from sources in any of the host's languages, each compiled by itself. */
#pragma once

#include "measure/backends/cpu/caller.h"

struct program_sources {
	const struct workload *workload;
	const struct task_source *main; /* in which the entries are declared */
	const char *main_macros;	/* #define lines */
	json_t *main_options;
	bool has_further_sources; /* those of the task, which get the next two */
	const char *macros;
	json_t *options;
	struct callers callers;
};

int program_build(const struct program_sources *sources, const char *path, struct error *err);
