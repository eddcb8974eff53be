/* Tiny kernels that go the whole way of a trial, to show that a job could. Nothing is stored. */
#pragma once

#include "base/cancel.h"
#include "base/clock.h"
#include "daemon/engine/engine.h"
#include "task/device.h"

/* Builds, runs and checks one. The error says what went wrong. */
int probe_device(struct engine *engine, const struct device *device,
		 const struct cancel_token *cancel, struct error *err);
/* Fails if a kernel on @cpu can open the store, make a socket or signal this process. */
int probe_confinement(struct engine *engine, const struct device *cpu,
		      const struct cancel_token *cancel, struct error *err);
