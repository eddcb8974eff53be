#include "graph/ops/window.h"

#include <stdio.h>

/* The tensor's axis for a spatial one, or MAX_RANK if it has none. */
static size_t tensor_axis(const struct extent *extent, size_t spatial)
{
	return extent->rank + spatial >= 2 + SPATIAL_AXES ? extent->rank + spatial - SPATIAL_AXES
							  : MAX_RANK;
}

struct extent spatial_extent(const struct extent *extent)
{
	struct extent spatial = { .rank = SPATIAL_AXES };

	for (size_t i = 0; i < SPATIAL_AXES; i++)
		spatial.dims[i] = tensor_axis(extent, i) < MAX_RANK
					  ? extent->dims[tensor_axis(extent, i)]
					  : 1;
	return spatial;
}

struct extent window_extent(const struct window *window)
{
	return (struct extent){ SPATIAL_AXES,
				{ window->size[0], window->size[1], window->size[2] } };
}

void kernel_define_steps(struct kernel *kernel, const char *name, const struct extent *extent,
			 const struct strides *strides)
{
	for (size_t i = 0; i < SPATIAL_AXES; i++)
		kernel_define_size(
			kernel,
			tensor_axis(extent, i) < MAX_RANK ? strides->of[tensor_axis(extent, i)] : 0,
			"%s_STEP_%zu", name, i);
}

void kernel_start_window(struct kernel *kernel, const char *body, const struct node *node,
			 const struct window *window)
{
	const struct tensor *input = node->inputs[0], *result = node->outputs[0];
	const struct extent sizes = spatial_extent(&input->array.extent),
			    taps = window_extent(window);
	struct strides strides[1 + MAX_RANK] = { result->layout.strides };
	size_t rank = result->array.extent.rank;

	for (size_t axis = 0; axis < rank; axis++)
		strides[1 + axis] = strides_of_axis(axis);
	kernel_start(kernel, body, &result->array.extent, strides, 1 + rank);
	kernel->cost = 0.2 * (double)extent_count(&taps);
	kernel_write(kernel, "y", result);
	kernel_define_steps(kernel, "X", &input->array.extent, &input->layout.strides);
	for (size_t i = 0; i < SPATIAL_AXES; i++) {
		struct strides origin = strides_of_axis(tensor_axis(&result->array.extent, i));
		char name[32];

		for (size_t axis = 0; axis < rank; axis++)
			origin.of[axis] *= window->stride[i];
		snprintf(name, sizeof(name), "ORIGIN_%zu", i);
		kernel_define_index(kernel, name, -window->before[i], &origin);
		kernel_define_size(kernel, sizes.dims[i], "SIZE_%zu", i);
		kernel_define_size(kernel, sizes.dims[i] + window->after[i], "PADDED_END_%zu", i);
		kernel_define_size(kernel, window->size[i], "TAPS_%zu", i);
		kernel_define_size(kernel, window->dilation[i], "DILATION_%zu", i);
	}
}
