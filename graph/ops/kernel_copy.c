#include "graph/ops/kernel_copy.h"

/* A cache line of floats. */
#define STRIP 16
#define TRANSPOSED_LANES 256

/* As few axes as will do, in the order of @to. */
static struct extent merge_axes(const struct extent *extent, struct layout *from, struct layout *to)
{
	const struct strides strides[] = { to->strides, from->strides };
	struct kernel loops = { 0 };
	struct extent merged;

	kernel_start(&loops, NULL, extent, strides, 2);
	for (merged.rank = 0; merged.rank < loops.loop_count; merged.rank++) {
		merged.dims[merged.rank] = loops.loops[merged.rank].count;
		to->strides.of[merged.rank] = strides[0].of[loops.loops[merged.rank].axis];
		from->strides.of[merged.rank] = strides[1].of[loops.loops[merged.rank].axis];
	}
	return merged;
}

/* False unless each of the two is dense along a long axis of its own. */
static bool transpose(struct kernel *kernel, const struct array *like, struct layout from,
		      struct layout to)
{
	struct extent extent = merge_axes(&like->extent, &from, &to);
	struct strides starts;
	size_t axis = 0;
	int64_t height, step;

	while (axis + 1 < extent.rank && from.strides.of[axis] != 1)
		axis++;
	if (axis + 1 >= extent.rank || to.strides.of[extent.rank - 1] != 1 ||
	    MIN(extent.dims[axis], extent.dims[extent.rank - 1]) < STRIP / 2)
		return false;
	height = extent.dims[axis];
	step = to.strides.of[axis];
	starts = strides_of_axis(axis);
	extent.dims[axis] = howmany(height, STRIP);
	starts.of[axis] = from.strides.of[axis] = STRIP;
	to.strides.of[axis] *= STRIP;
	kernel_start(kernel, "transpose.h", &extent,
		     (struct strides[]){ to.strides, from.strides, starts }, 3);
	kernel->lanes = TRANSPOSED_LANES;
	kernel->cost = 0.5 * STRIP;
	kernel_add_operand(kernel, "y", like->type, &to, true);
	kernel_add_operand(kernel, "x", like->type, &from, false);
	kernel_define_index(kernel, "STRIP_START", 0, &starts);
	kernel_define_size(kernel, STRIP, "STRIP");
	kernel_define_size(kernel, height, "HEIGHT");
	kernel_define_size(kernel, step, "Y_STEP");
	return true;
}

void kernel_copy(struct kernel *kernel, const struct array *like, const struct layout *from,
		 const struct layout *to)
{
	if (kernel->is_for_host && !kernel->keeps_one_body && transpose(kernel, like, *from, *to))
		return;
	kernel_start(kernel, "map.h", &like->extent,
		     (struct strides[]){ to->strides, from->strides }, 2);
	kernel->lanes = MAP_LANES;
	kernel->cost =
		llabs(from->strides.of[kernel_column_axis(kernel) % MAX_RANK]) > 1 ? 1 : 0.25;
	kernel_add_operand(kernel, "y", like->type, to, true);
	kernel_add_operand(kernel, "x", like->type, from, false);
	kernel_define(kernel, "STATEMENTS(lane) y[Y_AT(lane)] = x[X_AT(lane)]");
}
