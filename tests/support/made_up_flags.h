/* A made-up program under many on/off compiler flags, all off by default. */
#pragma once

#include "base/random.h"
#include "task/workload/workload.h"

#define ROLE_COUNT 23 /* flags that do anything */

struct made_up_flags {
	size_t count;
	uint16_t roles[ROLE_COUNT]; /* which flag has each */
};

void made_up_flags_init(struct made_up_flags *flags, size_t count, struct random *random);
/* The "params" and the "default" of its task. */
json_t *made_up_flags_fields(const struct made_up_flags *flags);
/* Relative to the default's, or 0 if the config fails. */
double made_up_flags_time(const struct made_up_flags *flags, const struct config *config);
double made_up_flags_best_time(void);
/* How many flags it sets that do nothing. */
size_t made_up_flags_count_idle(const struct made_up_flags *flags, const struct config *config);
