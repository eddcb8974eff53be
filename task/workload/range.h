/* Many shapes of one task: some sizes run over an interval, n=16..4096, or a list, m=1,8,64. */
#pragma once

#include "task/workload/shape.h"

#define RANGE_MAX_AXES 4
#define RANGE_MAX_LIST 64
#define RANGE_MAX_LISTED_SHAPES 128 /* of all its lists together */
#define RANGE_MAX_SIZE (INT64_C(1) << 36)

/* The configs that cover a range. */
#define DEFAULT_VARIANTS 8
#define MAX_VARIANTS 32

struct range_axis {
	size_t dim;
	int64_t from, to;
	size_t count; /* of a list; 0 for every size between the two */
	int64_t list[RANGE_MAX_LIST];
};

/* It goes with a shape, which has the other dimensions. A zeroed one is that shape alone. */
struct range {
	struct range_axis axes[RANGE_MAX_AXES]; /* in the order of the task's dimensions */
	size_t axis_count;
};

/* A size for each axis. The others are zero, so points compare whole. */
struct range_point {
	int64_t at[RANGE_MAX_AXES];
};

/* Both corners belong to it. */
struct range_box {
	struct range_point from, to;
};

/*
 * As shape_read_pairs() and shape_read_json(), but sizes may have ranges, and in JSON a list may be
 * an array. @shape gets the lowest sizes. An interval of a size that is "open" opens the shape.
 */
int range_read_pairs(struct range *range, struct shape *shape, char *pairs, struct error *err);
int range_read_json(struct range *range, struct shape *shape, json_t *object, struct error *err);
/* As shape_to_json(), with a string for each axis. */
json_t *range_to_json(const struct range *range, const struct shape *shape);
void text_add_axis(struct text *text, const struct range_axis *axis);
/* Such as "n=16..4096" or "k=64". */
void text_add_dim(struct text *text, const struct range *range, const struct shape *shape,
		  size_t dim);

static inline bool shape_is_open(const struct shape *shape)
{
	return shape->task->open_entry && shape->values[shape->task->open_dim].integer;
}

struct range_box range_bounds(const struct range *range);
/* True if it has no interval. */
bool range_is_listed(const struct range *range);
double range_count_shapes(const struct range *range);
bool range_holds(const struct range *range, struct range_point point);
struct shape range_shape_at(const struct range *range, const struct shape *shape,
			    struct range_point point);
struct range_point range_point_of(const struct range *range, const struct shape *shape);
/* Moves @point to the next one, the last axis fastest. False after the last. */
bool range_step(const struct range *range, struct range_point *point);

/* Reads a range, a list or a single size. It sets no dimension. */
int axis_parse(const char *text, struct range_axis *out, struct error *err);
/* Whether they have a size in common. */
bool axes_meet(const struct range_axis *a, const struct range_axis *b);
/* The axis's first size at or above @size, and its last at or below. 0 if there is none. */
int64_t axis_ceil(const struct range_axis *axis, int64_t size);
int64_t axis_floor(const struct range_axis *axis, int64_t size);

static inline bool point_equal(struct range_point a, struct range_point b)
{
	return memcmp(&a, &b, sizeof(a)) == 0;
}

bool box_holds(const struct range_box *box, struct range_point point);
