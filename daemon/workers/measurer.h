/* The tuner's measurer: workers build the configs, and race them under the device's lock. */
#pragma once

#include "daemon/workers/builds.h"
#include "tuner/tuner.h"

struct worker_measurer {
	struct measurer measurer;
	const struct worker_config *config;
	struct builds *builds;
	struct worker timer;
	struct worker reference; /* leaves the right outputs in the scratch directory */
	struct build_result reference_build;
	json_t *reference_shapes; /* that it has run at */
	bool has_seen_perturbed_inputs;
	bool is_host_busy; /* repeated races were disturbed too, as were all since */
};

int worker_measurer_init(struct worker_measurer *self, const struct worker_config *config,
			 struct error *err);
/* Safe on a zeroed one. */
void worker_measurer_free(struct worker_measurer *self);
