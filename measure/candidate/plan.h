/* What one config comes to: its source text, its arguments and its calls. No device is involved. */
#pragma once

#include "measure/device/backend.h"

struct plan {
	struct arena arena;
	const struct workload *workload;
	struct config config;
	bool is_reference;
	struct argument arguments[TASK_MAX_ARGS];
	size_t prepared_counts[TASK_MAX_ARGS]; /* 0 where the kernel takes the buffer as it is */
	double tolerances[TASK_MAX_ARGS];
	size_t threads;		  /* 0 if the task does not say */
	struct operand *operands; /* the task's arguments; a call that takes others has copies */
	size_t operand_count;
	struct operand *operand_of[TASK_MAX_ARGS]; /* NULL for one that is absent */
	struct call *calls; /* those that prepare, by argument; then the timed ones */
	size_t prepare_count, call_count;
};

/* The reference is planned like a config that has one call and prepares nothing. */
int plan_init(struct plan *plan, const struct workload *workload, const struct config *config,
	      bool is_reference, struct error *err);
/* Gives the copies of the operands the memory that those have now. */
void plan_share_memory(struct plan *plan);
void plan_free(struct plan *plan);
#define autoplan CLEANUP(plan_free) struct plan

/* A config's verify is built to its path with this ending. */
#define VERIFY_BUILD ".verify"
/* A new string. One build of init serves all configs. */
char *path_of_init_build(const struct workload *workload);

void text_add_plan_source(struct text *text, const struct plan *plan);
/* Also builds the task's verify, and its init unless that is there. */
int plan_build(const struct plan *plan, const struct backend *backend, struct context *context,
	       const char *path, struct error *err);
