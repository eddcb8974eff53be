/*
 * What reductions and normalisations share. A run is all the elements that differ only along
 * some axes.
 */
#pragma once

#include "graph/ops/functions.h"
#include "graph/ops/kernel.h"

struct reduction_params {
	unsigned axes; /* a bit for each axis of a run */
	float epsilon; /* only for a layer normalisation */
	/* For a reduction or a scan: a sum, a product, a minimum, or a kind of maximum. */
	const struct function *combine;
	bool averages;
	bool squares; /* each element, after subtracting the second input, if there is one */
	bool wants_smallest, last_wins; /* only for top_op; the latter among equals */
};

/* The result of a reduction keeps those axes, with a size of 1. */
extern const struct op reduce_op, scan_op, softmax_op;
/* Along one axis, the positions of as many elements as its result has room for, the best first. */
extern const struct op top_op;
/* It takes x, a scale and perhaps a shift. It gives y, the mean and 1 / the deviation. */
extern const struct op layer_norm_op;

/* One run of a dense array. */
struct element_run {
	struct extent extent; /* of the array's rank, with ones for the other axes */
	int64_t length;
	int64_t start[MAX_RANK];
	int64_t number; /* in row-major order */
};

typedef void run_function(const struct node *node, const struct array *inputs,
			  const struct element_run *run, void *const *outputs);

/* Also gives the shape that the runs' starts make. */
struct element_run first_run(const struct extent *extent, unsigned axes, struct extent *starts);
/* Calls @function for each run of the first input. */
void runs_evaluate(const struct node *node, const struct array *inputs, void *const *outputs,
		   run_function *function);
/* Where element @i of the run is in @array, which broadcasts to the whole. */
int64_t run_index(const struct element_run *run, const struct array *array, int64_t i);
double run_element(const struct element_run *run, const struct array *array, int64_t i);
double run_mean(const struct element_run *run, const struct array *array);

/* Defines NAME_ALONG(i), the offset of a run's element. They are numbered in row-major order. */
void kernel_define_along(struct kernel *kernel, const char *name, const struct element_run *run,
			 const struct strides *strides);
/*
 * Starts a kernel that takes a run at a time, at @cost for each element of it. Its operands are y,
 * and the node's inputs under @names. See kernels/operators/runs.h.
 */
void kernel_start_runs(struct kernel *kernel, const char *body, const struct node *node,
		       const char *const *names, double cost);
