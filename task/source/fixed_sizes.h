/* Which sizes of a range a task fixes at compile time. */
#pragma once

#include "task/workload/range.h"

/* ERR_INPUT if it has an interval of a size that the task's source fixes at compile time. */
int range_check_source(const struct range *range, const struct shape *shape, struct error *err);
/* True if one build of a config serves all its shapes. */
bool range_shares_builds(const struct range *range, const struct shape *shape);
