/* Which configs a caller can use. All filters share the trials of a workload. */
#pragma once

#include "task/workload/properties.h"

/* A zeroed one admits every config. */
struct filter {
	bool limits_workspace;
	int64_t workspace_limit; /* in bytes */
	bool reproducible;
};

static inline bool filter_is_set(const struct filter *filter)
{
	return filter->limits_workspace || filter->reproducible;
}

/* Reads a size such as "64K". An error names @what. */
int byte_size_parse(const char *what, const char *word, int64_t *out, struct error *err);
/* Reads such a size, and a boolean such as "true" or "0". NULL leaves that part unset. */
int filter_parse(const char *workspace_limit, const char *reproducible, struct filter *out,
		 struct error *err);
/* These read and add the fields "workspace_limit" and "reproducible", and leave others alone. */
int filter_from_json(const json_t *object, struct filter *out, struct error *err);
int filter_to_json(const struct filter *filter, json_t *object, struct error *err);
/* As the options of a command, each after a space. */
void text_add_filter(struct text *text, const struct filter *filter);

/* ERR_INPUT if it is set and @task has no properties. NULL stands for an AutoTVM workload. */
int filter_check_task(const struct filter *filter, const struct task *task, struct error *err);

/* These return 0 for a config that fits, and else ERR_NO_ANSWER with the reason. */
int filter_check_properties(const struct filter *filter, struct config_properties properties,
			    struct error *err);
int filter_check(const struct filter *filter, const struct workload *workload,
		 const struct config *config, struct error *err);

/*
 * The default if it fits, and else the legal config that fits with the fewest
 * parameters changed. ERR_NO_ANSWER if there is no default, or a bounded search finds none.
 */
int filter_default(const struct filter *filter, const struct workload *workload, struct config *out,
		   struct error *err);
