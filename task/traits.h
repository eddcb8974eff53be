/* What a config declares of itself, apart from its speed. Filters choose by these. */
#pragma once

#include "task/workload.h"

struct traits {
	int64_t workspace_bytes;
	bool reproducible;
};

#define VARIES_REASON "it is not reproducible: two runs on the same inputs gave different bits"

/* Of the config in @slots. An error is a fault in the task. */
int traits_evaluate(const struct workload *workload, const struct value *slots, struct traits *out,
		    struct error *err);
int traits_of(const struct workload *workload, const struct config *config, struct traits *out,
	      struct error *err);
/* The expr.marks of all that goes into a config's workspace. */
uint64_t workspace_marks(const struct task *task);

/* True if every filter that admits @other admits @traits too. */
static inline bool traits_cover(struct traits traits, struct traits other)
{
	return traits.workspace_bytes <= other.workspace_bytes &&
	       traits.reproducible >= other.reproducible;
}
