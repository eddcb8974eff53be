/* The events at which jobs and queries involve a fleet. A member registers these when it joins. */
#pragma once

#include "task/device.h"

struct fleet;

struct fleet_hooks {
	/* How many devices of other hosts could take a job for @device, one of this host's. */
	size_t (*count_peers)(struct fleet *fleet, const struct device *device);
	/* The same for a job that names @target. */
	size_t (*count_for_target)(struct fleet *fleet, const struct target *target);
};
