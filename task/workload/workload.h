/* A task at one shape on one target: here the parameters have their values, and configs exist. */
#pragma once

#include "task/workload/shape.h"

#define PARAM_MAX_VALUES UINT16_MAX

/* The position of each parameter's value. Unused picks are zero, so configs compare whole. */
struct config {
	uint16_t picks[TASK_MAX_PARAMS];
};

static inline bool config_equal(const struct config *a, const struct config *b)
{
	return memcmp(a, b, sizeof(*a)) == 0;
}

struct workload {
	struct arena arena;
	const struct task *task;
	const struct target *target;
	struct shape shape;
	struct value *values; /* a list for each parameter, with no repeats */
	struct value shorthands[TASK_MAX_SHORTHANDS]; /* of those that use no parameter */
};

/* The task, the target and the shape's strings must outlive the workload. */
int workload_new(const struct shape *shape, const struct target *target, struct workload **out,
		 struct error *err);
void workload_free(struct workload *workload);
DEFINE_CLEANUP(struct workload, workload_free)
#define autoworkload CLEANUP(workload_freep) struct workload

/* Fills the slots for evaluating the task's expressions. With no @config, the shape's only. */
void workload_bind(const struct workload *workload, const struct config *config,
		   struct value slots[SLOT_COUNT]);

/*
 * These return 0 for a legal config, and ERR_NO_ANSWER, with the reason, for one that breaks a
 * constraint or a limit of the target. Any other error is a fault in the task.
 */
int workload_check(const struct workload *workload, const struct config *config, struct error *err);
int workload_default(const struct workload *workload, struct config *out, struct error *err);
/* Also ERR_NO_ANSWER if @object names other parameters or values than the workload has. */
int workload_read_config(const struct workload *workload, json_t *object, struct config *out,
			 struct error *err);

/* 1 or 0, or an error. A config that makes a constraint divide by zero does not meet it. */
int constraint_holds(const struct expr *constraint, const struct value *slots, struct error *err);
int constraint_holds_within(const struct expr *constraint, const struct value *slots, size_t *work,
			    struct error *err);

/* A string becomes the text of a macro, and must not reach beyond its line. */
bool fits_macro(const char *string);
/* An external task's values need not be macros, and may be globs or regular expressions. */
bool task_takes_string(const struct task *task, const char *string);
json_t *config_to_json(const struct workload *workload, const struct config *config);
/* Puts each parameter's list of values in the object @params. */
int workload_list_values(const struct workload *workload, json_t *params, struct error *err);
