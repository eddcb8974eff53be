/* Points and boxes within a range. Sizes are taken on a log scale. */
#pragma once

#include "task/workload/range.h"
#include "task/workload/workload.h"

/* Kernels often fare differently at sizes with many factors of two than at sizes with none. */
enum grain {
	GRAIN_ANY,
	GRAIN_ODD,
	GRAIN_ROUND,
};

/* The size with the most factors of two. */
int64_t roundest_between(int64_t low, int64_t high);
/* In octaves. */
double point_distance(struct range_point a, struct range_point b);
/* The range's point in @box that is about @shares of the way along each axis, from 0 to 1. */
struct range_point box_point(const struct range *range, const struct range_box *box,
			     const double *shares, enum grain grain);
/* The same, with one share for all axes. */
struct range_point box_diagonal_point(const struct range *range, const struct range_box *box,
				      double share, enum grain grain);
/* Gives the range's points that both hold. False if there are none. */
bool box_intersect(const struct range *range, const struct range_box *a, const struct range_box *b,
		   struct range_box *out);
/* True if together they make a box, in which @high follows @low. */
bool boxes_adjoin(const struct range *range, const struct range_box *low,
		  const struct range_box *high);
/* Gives boxes that hold what is in @box and not in @hole, and returns their count. */
size_t box_subtract(const struct range *range, struct range_box box, const struct range_box *hole,
		    struct range_box out[2 * RANGE_MAX_AXES]);

/* The shapes of a range, on one machine. */
struct ranged_shape {
	const struct range *range;
	const struct shape *shape;
	const struct target *target;
	/* If set, a size is valid only if this finds that its workload has a legal config. */
	bool (*has_config)(const struct workload *workload);
};

/* Moves @point to a valid one near it in @box, which meets "requires". False if it finds none. */
bool range_find_valid(struct ranged_shape shapes, const struct range_box *box,
		      struct range_point *point);
/* One near the middle of @box. ERR_INPUT, with the requirement, if it finds none. */
int range_find_middle(struct ranged_shape shapes, const struct range_box *box, enum grain grain,
		      struct range_point *out, struct error *err);
int range_workload_new(struct ranged_shape shapes, struct range_point point, struct workload **out,
		       struct error *err);

/*
 * Gives the part of @asked that @box of @own covers, and is false if there is none. The two may
 * have different axes, or none. Of the other dimensions, only the sizes are compared.
 */
bool range_project(struct ranged_shape own, const struct range_box *box, struct ranged_shape asked,
		   struct range_box *out);
