/*
 * A generated kernel: one of the bodies in kernels/operators, and the macros that fit it to a node.
 * It runs over planes, rows and columns, and each operand has an offset that is a function of
 * those. An operation needs no body of its own: map.h runs whatever it defines as STATEMENTS(lane).
 */
#pragma once

#include "graph/ops/op.h"
#include "task/workload/launch.h"

#define KERNEL_ENTRY "operate"
#define KERNEL_MAX_OPERANDS 19
/* For map.h: long enough to stream, and short enough for threads to share a single row. */
#define MAP_LANES 2048
/* For a body that keeps a sum for each lane: as many as fit the registers. */
#define SUM_LANES 32

struct kernel_operand {
	const struct tensor *root; /* NULL for the flag that a kernel raises on a bad index */
	int64_t offset;
	const struct dtype *type;
	bool is_written;
};

struct loop {
	int64_t count;
	size_t axis; /* the innermost of those that it runs over */
};

/* Set the first five fields, and leave the rest zero. */
struct kernel {
	bool is_for_host; /* which has pointers, threads and vectors, and no work-items */
	size_t threads;
	size_t piece;	     /* the input that it is for, where each has a launch of its own */
	bool has_open_sizes; /* the same code is to serve other sizes too */
	bool keeps_one_body; /* not even a quicker one may be chosen by size */

	const char *body;
	struct text macros, parameters, arguments;
	struct kernel_operand operands[KERNEL_MAX_OPERANDS];
	size_t operand_count;
	struct loop loops[MAX_RANK]; /* the outermost first */
	size_t loop_count;
	int64_t lanes; /* the columns that one call of the body takes */
	double cost;   /* of an element, in cycles, roughly */
};

void kernel_free(struct kernel *kernel);
#define autokernel CLEANUP(kernel_free) struct kernel

/*
 * Runs over @extent in the order of the first of @strides. Two axes become one loop if all of them
 * allow it, so include a strides_of_axis() for each coordinate that the body needs.
 */
void kernel_start(struct kernel *kernel, const char *body, const struct extent *extent,
		  const struct strides *strides, size_t count);
struct strides strides_of_axis(size_t axis);
/* The axis that the columns run along, or MAX_RANK if there is only one element. */
size_t kernel_column_axis(const struct kernel *kernel);

void kernel_define(struct kernel *kernel, const char *format, ...) PRINTF_LIKE(2, 3);
/* For a size or a stride: an operation does not print those into the source itself. */
void kernel_define_size(struct kernel *kernel, int64_t value, const char *name_format, ...)
	PRINTF_LIKE(3, 4);
/* Defines NAME(lane): @start, plus each coordinate times its stride. */
void kernel_define_index(struct kernel *kernel, const char *name, int64_t start,
			 const struct strides *strides);
/* Adds a parameter, such as x, with the macros X_TYPE and X_AT(lane). */
void kernel_add_operand(struct kernel *kernel, const char *name, const struct dtype *type,
			const struct layout *layout, bool is_written);
/* The same for all of a tensor, with strides for the kernel's own axes. */
void kernel_read(struct kernel *kernel, const char *name, const struct tensor *tensor,
		 const struct strides *strides);
void kernel_write(struct kernel *kernel, const char *name, const struct tensor *tensor);

struct literal {
	char string[48];
};

/* An operand's name as its macros have it. */
struct literal in_capitals(const char *name);
/* Exact, in C and in OpenCL. */
struct literal literal_of_float(float value);
struct literal literal_of_array(const struct array *scalar);

/* Adds all that comes before the body, and says how to launch it. */
void kernel_finish(const struct kernel *kernel, struct text *source, struct launch *launch);
