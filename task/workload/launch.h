/* A task's launches, worked out for one config. */
#pragma once

#include "task/task.h"

struct launch {
	const char *entry; /* NULL if this config skips the launch */
	size_t dims;	   /* 0 on the CPU */
	size_t global[3];
	size_t local[3]; /* zeros leave the choice to the driver */
	size_t dynamic_shared_bytes;
};

struct tensor_map {
	size_t rank; /* 0 if the kernel gets a plain pointer */
	size_t sizes[TENSOR_MAP_MAX_RANK], box[TENSOR_MAP_MAX_RANK];
	size_t swizzle_bytes;
};

int launch_evaluate(const struct task_launch *step, const struct value *slots, struct launch *out,
		    struct error *err);

/* How many threads the config in @slots uses. 0 if the task does not say. */
int launch_threads(const struct task *task, const struct value *slots, size_t *out,
		   struct error *err);

/* ERR_INPUT if the map reaches beyond a buffer of @count elements. */
int tensor_map_evaluate(const struct task_tensor_map *spec, const struct value *slots, size_t count,
			struct tensor_map *out, struct error *err);

/* ERR_NO_ANSWER, with the reason, if a config is known not to fit the target before compiling. */
int launch_check_limits(const struct task *task, const struct target *target,
			const struct value *slots, struct error *err);
