/* Shapes that tend to break kernels. A config is checked there before it answers for others. */
#pragma once

#include "task/workload/workload.h"

/* These take each size to primes at both ends of its range, and all sizes to their largest. */
#define NEARBY_MAIN_PATTERNS 3
#define NEARBY_PATTERNS 16

/* A workload within a factor of two of another in every size, and a config as it is spelt there. */
struct nearby_shape {
	struct workload *workload;
	struct config config;
};

size_t task_count_sizes(const struct task *task);

/*
 * Finds the legal shape for @config that follows @pattern most closely, and is at most
 * @max_growth times as large. True with a new workload in @out; false if that shape is @own's.
 */
bool nearby_shape_find(const struct workload *own, const struct config *config, size_t pattern,
		       double max_growth, struct nearby_shape *out);
