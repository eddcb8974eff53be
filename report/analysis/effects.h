/* What each parameter's values did to the trials of one series. */
#pragma once

#include "report/analysis/scale.h"
#include "task/task.h"

struct param_tally {
	char *name;
	json_t *positions; /* of its values, by their JSON text */
	struct value_tally *values;
	size_t count, capacity;
};

/* A zeroed one is ready. */
struct effects {
	struct param_tally params[TASK_MAX_PARAMS];
	size_t count;
};

void effects_free(struct effects *effects);
int effects_add(struct effects *effects, json_t *config, struct result result, struct error *err);
/* Sets "parameters", the most influential first, and "constants" in @out. */
int effects_to_json(struct effects *effects, const struct scale *scale, json_t *out,
		    struct error *err);
