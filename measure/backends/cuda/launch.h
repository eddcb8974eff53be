/* Starts kernels: one by one, or recorded in a graph. */
#pragma once

#include "measure/backends/cuda/program.h"

int cuda_start(struct context *context, struct program *program, const struct call *calls,
	       size_t count, struct error *err);
int cuda_finish(struct context *context, struct error *err);
bool cuda_has_crashed(struct context *context);
int cuda_begin_recording(struct context *context, struct error *err);
int cuda_end_recording(struct context *context, struct error *err);
int cuda_replay(struct context *context, struct error *err);
