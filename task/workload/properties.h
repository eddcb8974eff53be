/* What a task declares of a config, apart from its speed. Filters choose by these. */
#pragma once

#include "task/workload/workload.h"

struct config_properties {
	int64_t workspace_bytes;
	bool reproducible;
};

#define VARIES_REASON "it is not reproducible: two runs on the same inputs gave different bits"

/* Of the config in @slots. An error is a fault in the task. */
int properties_evaluate(const struct workload *workload, const struct value *slots,
			struct config_properties *out, struct error *err);
int properties_of(const struct workload *workload, const struct config *config,
		  struct config_properties *out, struct error *err);
bool workspace_uses_param(const struct task *task, size_t param);

/* True if every filter that admits @other admits @properties too. */
static inline bool properties_cover(struct config_properties properties,
				    struct config_properties other)
{
	return properties.workspace_bytes <= other.workspace_bytes &&
	       properties.reproducible >= other.reproducible;
}
