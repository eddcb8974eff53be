/* What a worker keeps when it is confined. */
#pragma once

#include "protocol/worker_request.h"

struct confinement {
	struct confinement_rules rules;
	const char *compiler; /* its file, or NULL */
	const char *toolkits; /* directories with colons between, or NULL */
	bool uses_driver;
	bool uses_nvidia_driver;
};
