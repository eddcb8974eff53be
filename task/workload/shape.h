/* A value for each of a task's dimensions. Making one allocates nothing, as each query does it. */
#pragma once

#include "task/task.h"

struct shape {
	const struct task *task;
	struct value values[TASK_MAX_DIMS]; /* strings are borrowed from whoever gave them */
	uint32_t given;			    /* a bit for each dimension that was set */
	uint32_t by_alias;		    /* those of them that their own name may still set */
};

/* Starts from the task's own values. */
void shape_init(struct shape *shape, const struct task *task);
/* Reads "m=64,n=64", cutting @pairs up as it goes. */
int shape_read_pairs(struct shape *shape, char *pairs, struct error *err);
/* Reads an object, in which a string may spell a number. NULL changes nothing. */
int shape_read_json(struct shape *shape, json_t *object, struct error *err);
json_t *shape_to_json(const struct shape *shape);

/* Fills the slots of the device's facts and of the shape. */
void shape_bind(const struct shape *shape, const struct target *target,
		struct value slots[SLOT_COUNT]);
/* Checks the task's "requires". */
int shape_check(const struct shape *shape, const struct target *target, struct error *err);
