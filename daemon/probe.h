/* Tiny kernels that go the whole way of a trial, to show that a job could. Nothing is stored. */
#pragma once

#include "core/clock.h"
#include "core/device.h"
#include "daemon/engine.h"

/* Builds, runs and checks one. The error says what went wrong. */
int probe_device(struct engine *engine, const struct device *device,
		 const struct patience *patience, struct error *err);
/* Fails if a kernel on @cpu can open the store, make a socket or signal this process. */
int probe_confinement(struct engine *engine, const struct device *cpu,
		      const struct patience *patience, struct error *err);
