/* The tuner's measurer: workers build the configs, and race them under the device's lock. */
#pragma once

#include "daemon/workers/builds.h"
#include "daemon/workers/reference.h"
#include "tuner/tuner.h"

struct worker_measurer {
	struct measurer measurer;
	const struct worker_config *shop;
	struct builds *builds;
	json_t *opening;
	struct worker timer;
	struct reference reference;
	bool has_met_moved_inputs;
	bool is_host_busy; /* retakes were disturbed too, and no race since was calm */
};

int worker_measurer_init(struct worker_measurer *marshal, const struct worker_config *shop,
			 struct error *err);
/* Safe on a zeroed marshal. */
void worker_measurer_free(struct worker_measurer *marshal);
