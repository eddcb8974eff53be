/*
 * What reductions and normalisations share. A run is all the elements that differ only along
 * some axes.
 */
#pragma once

#include "graph/ops/kernel.h"

struct reduction_params {
	unsigned axes; /* a bit for each axis of a run */
	float epsilon; /* only for a layer normalisation */
};

/* The result of a mean keeps those axes, with a size of 1. */
extern const struct op mean_op, softmax_op;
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

/* Calls @function for each run of the first input. */
void runs_evaluate(const struct node *node, const struct array *inputs, void *const *outputs,
		   run_function *function);
/* Where element @i of the run is in @array, which broadcasts to the whole. */
int64_t run_index(const struct element_run *run, const struct array *array, int64_t i);
double run_element(const struct element_run *run, const struct array *array, int64_t i);
double run_mean(const struct element_run *run, const struct array *array);

/*
 * Starts a kernel that takes a run at a time, at @cost for each element of it. Its operands are y,
 * and the node's inputs under @names. See kernels/operators/runs.h.
 */
void kernel_start_runs(struct kernel *kernel, const char *body, const struct node *node,
		       const char *const *names, double cost);
