/*
 * For the kernels whose sizes are known only when they run: any SHAPE_ macro may read open_sizes.
 * A tile of the result stays in registers. One at the edge repeats its last row, and stores it
 * once.
 */
#pragma once

#define SHAPE_DTYPE float32
#include "../common/epilogue.h"

#define MR (REGISTERS > 16 ? 8 : 4)
#define NV 3
#define NR (NV * LANES)
/* Fewer multiplications are done sooner than another thread can be told of them. */
#define LEAST_SHARED_WORK 65536

typedef ptrdiff_t offset;
typedef const long long *restrict sizes;

/* The first is a constant wherever it is used, and so is the second if it is LANES. */
struct width {
	int vectors, last_lanes;
};

#define WITH_VECTORS(vectors, columns, function, ...)                                    \
	((columns) % LANES == 0                                                          \
		 ? function((struct width){ vectors, LANES }, __VA_ARGS__)               \
		 : function((struct width){ vectors, (int)((size_t)(columns) % LANES) }, \
			    __VA_ARGS__))
/* Calls the copy of an inlined @function that is for so many @columns, at most NR. */
#define WITH_WIDTH(columns, ...)                                       \
	((columns) > 2 * LANES ? WITH_VECTORS(3, columns, __VA_ARGS__) \
	 : (columns) > LANES   ? WITH_VECTORS(2, columns, __VA_ARGS__) \
			       : WITH_VECTORS(1, columns, __VA_ARGS__))

INLINE int lanes_at(struct width width, int column)
{
	return column == width.vectors - 1 ? width.last_lanes : LANES;
}

INLINE void clear_tile(struct width width, vector sums[MR][NV])
{
	UNROLLED
	for (int i = 0; i < MR; i++) {
		UNROLLED
		for (int j = 0; j < width.vectors; j++)
			sums[i][j] = (vector){ 0 };
	}
}

INLINE void add_products(struct width width, vector sums[MR][NV], const real *const a[MR],
			 offset a_step, const real *b, offset b_step, offset depth)
{
	UNROLLED_BY(1)
	for (offset p = 0; p < depth; p++) {
		vector row[NV];

		UNROLLED
		for (int j = 0; j < width.vectors; j++)
			row[j] = load_lanes(b + p * b_step + j * LANES, lanes_at(width, j));
		UNROLLED
		for (int i = 0; i < MR; i++) {
			UNROLLED
			for (int j = 0; j < width.vectors; j++)
				sums[i][j] += a[i][p * a_step] * row[j];
		}
	}
}

/* A sum may come in several stretches. The first does not read @c, and the last finishes it. */
INLINE void store_tile(struct width width, vector sums[MR][NV], offset rows, struct addends addends,
		       real *c, offset c_row, int is_first, int is_last)
{
	UNROLLED
	for (int i = 0; i < MR; i++) {
		if (i >= rows)
			break;
		UNROLLED
		for (int j = 0; j < width.vectors; j++) {
			real *to = c + i * c_row + j * LANES;
			vector sum = sums[i][j];

			if (!is_first)
				sum += load_lanes(to, lanes_at(width, j));
			if (is_last)
				sum = finish(sum, addends_at(addends, i * c_row, j * LANES),
					     lanes_at(width, j));
			store_lanes(to, sum, lanes_at(width, j));
		}
	}
	if (is_last)
		activate_stored(c, c_row, SMALLER(rows, MR),
				(width.vectors - 1) * LANES + width.last_lanes);
}

struct job {
	sizes open_sizes;
	const real *a, *b;
	struct addends addends;
	real *c;
	offset item_count;
	int part_count;
};

/* The includer defines it. */
static void do_item(sizes open_sizes, const struct job *job, offset item);
void autotune_run_parts(void (*function)(void *context, int part), void *context, int count);

static void do_part(void *context, int part)
{
	const struct job *job = context;

	for (offset item = job->item_count * part / job->part_count;
	     item < job->item_count * (part + 1) / job->part_count; item++)
		do_item(job->open_sizes, job, item);
}

static void do_job(struct job job, double work)
{
	job.part_count = work < LEAST_SHARED_WORK ? 1 : THREADS;
	if (job.part_count == 1)
		do_part(&job, 0);
	else
		autotune_run_parts(do_part, &job, job.part_count);
}
