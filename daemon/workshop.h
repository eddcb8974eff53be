/* What all the workers of one job have in common. */
#pragma once

#include "core/device.h"
#include "core/trial.h"
#include "daemon/settings.h"

struct workshop {
	const struct settings *settings;
	const struct workload *workload;
	const struct device *device;
	const char *scratch; /* an empty directory of the job's own */
	enum cache_mode cache;
	uint64_t seed;
	double timeout; /* for one call of a kernel */
};

/* The request that sets a worker up to "build", to "time", or to run the "reference". */
static inline json_t *workshop_opening(const struct workshop *shop, const char *role)
{
	return json_pack("{s:s, s:s, s:O, s:o, s:O, s:o, s:s, s:I}", "do", "open", "role", role,
			 "task", shop->workload->task->bundle, "shape",
			 shape_to_json(&shop->workload->shape), "device", shop->device->json,
			 "compiler", json_text(shop->settings->compiler), "cache",
			 cache_mode_name(shop->cache), "seed", (json_int_t)shop->seed);
}
