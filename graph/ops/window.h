/* What pooling and convolution share: a window that slides over three spatial axes. */
#pragma once

#include "graph/ops/kernel.h"

#define SPATIAL_AXES 3

/* A tensor with fewer spatial axes has the last ones. The others are of size 1. */
struct window {
	int64_t size[SPATIAL_AXES], stride[SPATIAL_AXES], dilation[SPATIAL_AXES];
	int64_t before[SPATIAL_AXES], after[SPATIAL_AXES];
};

/* The sizes of the spatial axes, with ones for those that @extent lacks. */
struct extent spatial_extent(const struct extent *extent);
struct extent window_extent(const struct window *window);

/* Where a window's @tap lies for the result's position @at. It may be outside the input. */
static inline int64_t window_position(const struct window *window, size_t axis, int64_t at,
				      int64_t tap)
{
	return at * window->stride[axis] + tap * window->dilation[axis] - window->before[axis];
}

/* Starts a kernel over the node's result, with the macros for kernels/operators/window.h. */
void kernel_start_window(struct kernel *kernel, const char *body, const struct node *node,
			 const struct window *window);
/* Defines NAME_STEP_0 to 2: the strides along the spatial axes. */
void kernel_define_steps(struct kernel *kernel, const char *name, const struct extent *extent,
			 const struct strides *strides);
