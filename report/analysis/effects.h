/* What each parameter's values did to the trials of one series. */
#pragma once

#include "report/analysis/result.h"

/* A zeroed one is ready. */
struct effects {
	struct param_stats *params;
	size_t count, capacity;
};

void effects_free(struct effects *effects);
void effects_add(struct effects *effects, json_t *config, struct result result);
/* Sets the "params" and "constants" of @out. Nothing can be added afterwards. */
void effects_finish(struct effects *effects, const struct scale *scale, struct report *report,
		    struct series_analysis *out);
