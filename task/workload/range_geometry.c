#include "task/workload/range_geometry.h"

#include <math.h>

#define ROUNDING_REACH 1.15  /* how far a size may move to become round */
#define LARGEST_ODD_STEP 128 /* to a valid size; beyond it, steps are powers of two */

double point_distance(struct range_point a, struct range_point b)
{
	double squares = 0;

	for (size_t i = 0; i < RANGE_MAX_AXES && a.at[i] > 0; i++) {
		double octaves = log2((double)a.at[i] / (double)b.at[i]);

		squares += octaves * octaves;
	}
	return sqrt(squares);
}

int64_t roundest_between(int64_t low, int64_t high)
{
	while ((high & (high - 1)) >= low)
		high &= high - 1;
	return high;
}

static int64_t nearest_on_axis(const struct range_axis *axis, int64_t size)
{
	int64_t below = axis_floor(axis, size), above = axis_ceil(axis, size);

	if (below == 0 || above == 0)
		return MAX(below, above);
	return (double)size / (double)below <= (double)above / (double)size ? below : above;
}

static int64_t size_between(int64_t from, int64_t to, double share, enum grain grain)
{
	int64_t size = (int64_t)((double)from * pow((double)(to + 1) / (double)from, share));

	size = MIN(MAX(size, from), to);
	if (grain == GRAIN_ODD && size % 2 == 0)
		return size < to ? size + 1 : MAX(size - 1, from);
	if (grain != GRAIN_ROUND)
		return size;
	return roundest_between(MAX((int64_t)ceil((double)size / ROUNDING_REACH), from),
				MIN((int64_t)((double)size * ROUNDING_REACH), to));
}

struct range_point box_point(const struct range *range, const struct range_box *box,
			     const double *shares, enum grain grain)
{
	struct range_point point = { 0 };

	for (size_t i = 0; i < range->axis_count; i++)
		point.at[i] = nearest_on_axis(
			&range->axes[i],
			size_between(box->from.at[i], box->to.at[i], shares[i], grain));
	return point;
}

struct range_point box_diagonal_point(const struct range *range, const struct range_box *box,
				      double share, enum grain grain)
{
	double shares[RANGE_MAX_AXES];

	for (size_t i = 0; i < RANGE_MAX_AXES; i++)
		shares[i] = share;
	return box_point(range, box, shares, grain);
}

bool box_intersect(const struct range *range, const struct range_box *a, const struct range_box *b,
		   struct range_box *out)
{
	struct range_box both = { 0 };

	for (size_t i = 0; i < range->axis_count; i++) {
		both.from.at[i] = axis_ceil(&range->axes[i], MAX(a->from.at[i], b->from.at[i]));
		both.to.at[i] = axis_floor(&range->axes[i], MIN(a->to.at[i], b->to.at[i]));
		if (both.from.at[i] == 0 || both.from.at[i] > both.to.at[i])
			return false;
	}
	*out = both;
	return true;
}

size_t box_subtract(const struct range *range, struct range_box box, const struct range_box *hole,
		    struct range_box out[2 * RANGE_MAX_AXES])
{
	size_t count = 0;
	struct range_box both;

	if (!box_intersect(range, &box, hole, &both)) {
		out[0] = box;
		return 1;
	}
	for (size_t i = 0; i < range->axis_count; i++) {
		if (box.from.at[i] < both.from.at[i]) {
			out[count] = box;
			out[count++].to.at[i] = axis_floor(&range->axes[i], both.from.at[i] - 1);
		}
		if (box.to.at[i] > both.to.at[i]) {
			out[count] = box;
			out[count++].from.at[i] = axis_ceil(&range->axes[i], both.to.at[i] + 1);
		}
		box.from.at[i] = both.from.at[i];
		box.to.at[i] = both.to.at[i];
	}
	return count;
}

bool boxes_adjoin(const struct range *range, const struct range_box *low,
		  const struct range_box *high)
{
	size_t adjoining = 0, alike = 0;

	for (size_t i = 0; i < range->axis_count; i++) {
		adjoining += axis_ceil(&range->axes[i], low->to.at[i] + 1) == high->from.at[i];
		alike += low->from.at[i] == high->from.at[i] && low->to.at[i] == high->to.at[i];
	}
	return adjoining == 1 && alike + 1 == range->axis_count;
}

static int check_point(struct ranged_shape shapes, struct range_point point, struct error *err)
{
	const struct shape shape = range_shape_at(shapes.range, shapes.shape, point);
	autoworkload *workload = NULL;

	if (!shapes.has_config)
		return shape_check(&shape, shapes.target, err);
	if (workload_new(&shape, shapes.target, &workload, err) < 0)
		return failure(err);
	return shapes.has_config(workload) ? 0 : fail_input(err, "no config meets the constraints");
}

/* Moves the axes in the bits of @axes to a multiple of @step, upwards if that is above zero. */
static bool try_multiple(struct ranged_shape shapes, const struct range_box *box, unsigned axes,
			 int64_t step, struct range_point *point)
{
	struct range_point moved = *point;
	int64_t unit = llabs(step);
	struct error ignored;

	for (size_t i = 0; i < shapes.range->axis_count; i++)
		if (axes >> i & 1)
			moved.at[i] = (moved.at[i] + (step > 0 ? unit - 1 : 0)) / unit * unit;
	if ((unit > 1 && point_equal(moved, *point)) || !box_holds(box, moved) ||
	    !range_holds(shapes.range, moved) || check_point(shapes, moved, &ignored) < 0)
		return false;
	*point = moved;
	return true;
}

static bool try_step(struct ranged_shape shapes, const struct range_box *box, int64_t step,
		     struct range_point *point)
{
	for (unsigned axes = 1; axes < 1U << shapes.range->axis_count; axes++)
		if (try_multiple(shapes, box, axes, step, point) ||
		    try_multiple(shapes, box, axes, -step, point))
			return true;
	return false;
}

/* Most requirements are of a multiple, and most of those of a power of two. */
bool range_find_valid(struct ranged_shape shapes, const struct range_box *box,
		      struct range_point *point)
{
	for (int64_t step = 1; step <= LARGEST_ODD_STEP; step *= 2)
		if (try_step(shapes, box, step, point))
			return true;
	for (int64_t step = 3; step <= RANGE_MAX_SIZE; step += step < LARGEST_ODD_STEP ? 1 : step)
		if (try_step(shapes, box, step, point))
			return true;
	return false;
}

int range_find_middle(struct ranged_shape shapes, const struct range_box *box, enum grain grain,
		      struct range_point *out, struct error *err)
{
	static const double shares[] = { 0.5, 0.75, 0.25, 1, 0 };

	for (size_t i = 0; i < ARRAY_SIZE(shares); i++) {
		*out = box_diagonal_point(shapes.range, box, shares[i], grain);
		if (range_find_valid(shapes, box, out))
			return 0;
	}
	return check_point(shapes, *out, err);
}

int range_workload_new(struct ranged_shape shapes, struct range_point point, struct workload **out,
		       struct error *err)
{
	const struct shape shape = range_shape_at(shapes.range, shapes.shape, point);

	return workload_new(&shape, shapes.target, out, err);
}

/* A size that has no axis gets one of its own value. @box is narrowed to the axis. */
static struct range_axis axis_of_dim(struct ranged_shape shapes, const struct range_box *box,
				     size_t dim)
{
	int64_t size = shapes.shape->values[dim].integer;
	struct range_axis axis = { .dim = dim, .from = size, .to = size };

	for (size_t i = 0; i < shapes.range->axis_count; i++) {
		if (shapes.range->axes[i].dim == dim) {
			axis = shapes.range->axes[i];
			axis.from = box->from.at[i];
			axis.to = box->to.at[i];
		}
	}
	return axis;
}

/* A list covers nothing between its sizes. */
static bool has_all_between(const struct range_axis *own, const struct range_axis *asked,
			    int64_t from, int64_t to)
{
	for (int64_t size = from; own->count > 0 && size > 0 && size <= to;
	     size = axis_ceil(asked, size + 1))
		if (axis_ceil(own, size) != size)
			return false;
	return true;
}

bool range_project(struct ranged_shape own, const struct range_box *box, struct ranged_shape asked,
		   struct range_box *out)
{
	const struct range_box whole = range_bounds(asked.range);
	const struct task *task = asked.shape->task;
	size_t count = 0;

	*out = (struct range_box){ 0 };
	for (size_t dim = 0; dim < task->dim_count; dim++) {
		struct range_axis held, wanted;
		int64_t from, to;

		if (!task->dims[dim].is_size)
			continue;
		held = axis_of_dim(own, box, dim);
		wanted = axis_of_dim(asked, &whole, dim);
		from = axis_ceil(&wanted, held.from);
		to = axis_floor(&wanted, held.to);
		if (from == 0 || from > to || !has_all_between(&held, &wanted, from, to))
			return false;
		if (count < asked.range->axis_count && asked.range->axes[count].dim == dim) {
			out->from.at[count] = from;
			out->to.at[count++] = to;
		}
	}
	return true;
}
