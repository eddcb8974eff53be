/* Times a call between two events, and notices if the device was throttled meanwhile. */
#pragma once

#include "measure/backends/cuda/program.h"

int cuda_flush(struct context *context, const struct call *call, struct error *err);
int cuda_run(struct context *context, struct program *program, const struct call *calls,
	     size_t count, double *seconds, struct error *err);
bool cuda_was_held_back(const struct sample *sample, int usual_kilohertz);
