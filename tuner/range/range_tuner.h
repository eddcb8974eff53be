/* Turns one budget into the regions of a range. docs/ranges.md describes the method. */
#pragma once

#include "protocol/regions.h"
#include "tuner/range/range_tuning.h"

/* False if a short walk shows that no config is legal. */
bool workload_may_have_config(const struct workload *workload);

/* The limit of a job that sets none. @configs is the size of the space, or 0 if that is large. */
size_t range_default_trials(const struct range *range, size_t configs);

/* ERR_STOPPED if the job is cancelled, or the daemon stops. Free @out even after an error. */
int tune_range(const struct range_tuning *job, struct regions *out, struct error *err);
