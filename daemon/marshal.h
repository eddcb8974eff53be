/* The tuner's measurer: workers build the configs, and race them under the device's lock. */
#pragma once

#include "daemon/builds.h"
#include "daemon/reference.h"
#include "tuner/tuner.h"

struct marshal {
	struct measurer measurer;
	const struct workshop *shop;
	struct builds *builds;
	json_t *opening;
	struct worker timer;
	struct reference reference;
	bool has_met_moved_inputs;
	bool is_host_busy; /* retakes were disturbed too, and no race since was calm */
};

int marshal_init(struct marshal *marshal, const struct workshop *shop, struct error *err);
/* Safe on a zeroed marshal. */
void marshal_free(struct marshal *marshal);
