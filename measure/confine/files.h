/* Landlock: a worker reads the system and its toolchain, and writes its scratch directory. */
#pragma once

#include "protocol/worker_request.h"

/* What a worker keeps when it is confined. */
struct confinement {
	struct confinement_rules rules;
	const char *compiler; /* its file, or NULL */
	const char *toolkits; /* directories with colons between, or NULL */
	bool uses_driver;
	bool uses_nvidia_driver;
};

int confine_files(const struct confinement *confinement, struct error *err);
