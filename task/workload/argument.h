/* A task's arguments, worked out for one workload and config. */
#pragma once

#include "task/dtype.h"
#include "task/workload/workload.h"

/*
 * The values that a random fill draws from: (first + a number below count) * 2^scale. They are all
 * exact in the type, so no device's rounding can change a bit.
 */
struct value_grid {
	int64_t first;
	uint64_t count; /* 0 stands for 2^64 */
	int scale;
	bool skips_zero; /* the integers from 0 up move up by one */
};

struct argument {
	const struct task_arg *spec;
	const struct dtype *type;
	bool is_absent;	 /* from the entry's arguments, at this shape */
	bool is_empty;	 /* scratch of size 0, which has one element all the same */
	size_t count;	 /* of a buffer's elements */
	uint64_t scalar; /* its bits */
	struct value_grid grid;
};

int argument_evaluate(const struct workload *workload, size_t index, const struct value *slots,
		      struct argument *out, struct error *err);
/* How far an output may be off under the config in @slots. */
int argument_tolerance(const struct argument *argument, const struct value *slots, double *out,
		       struct error *err);
/* The values that suit @type when a task gives no range. */
struct value_grid value_grid_default(const struct dtype *type);
/* Writes a buffer's input or expected @data to @bytes, which is zeroed and has its size. */
int argument_fixed_data(const struct argument *argument, const struct fixed_data *data,
			const struct value *slots, void *bytes, struct error *err);

/* Finds what would go wrong with the arguments or launches of @config, before any work is done. */
int arguments_check(const struct workload *workload, const struct config *config,
		    struct error *err);
