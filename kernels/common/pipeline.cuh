/* A block's product, with STAGES slices on their way and the next step's operands in registers. */
#pragma once

#include "slices.cuh"
#include "split.cuh"

constexpr int THREADS = WARP * WM * WN * WK;
constexpr int A_SIZE = engine::a_layout::SIZE, STAGE_SIZE = A_SIZE + engine::b_layout::SIZE;
constexpr int SHARED_BYTES = LARGER(STAGES * STAGE_SIZE * (int)sizeof(real), STASH_BYTES);

#define PRODUCT_KERNEL extern "C" __global__ IN_CLUSTERS __launch_bounds__(THREADS)

INLINE int next_stage(int start)
{
	return start == (STAGES - 1) * STAGE_SIZE ? 0 : start + STAGE_SIZE;
}

template <class a_source, class b_source, class destination>
INLINE void multiply(const job &job, const a_source &a, const b_source &b,
		     const destination &result)
{
	const copier<a_source, engine::a_layout, THREADS> a_copier(a, job.row);
	const copier<b_source, engine::b_layout, THREADS> b_copier(b, job.column);
	real *const stages = (real *)shared_memory;
	int reading = 0, writing = 0;
	engine sums;

	auto fetch = [&](offset slice) {
		if (slice < job.slices) {
			a_copier.start(stages + writing, job.first_k + slice * TILE_K);
			b_copier.start(stages + writing + A_SIZE, job.first_k + slice * TILE_K);
		}
		close_group_of_copies();
		writing = next_stage(writing);
	};

	UNROLLED
	for (int slice = 0; slice < STAGES - 1; slice++)
		fetch(slice);
	wait_for_copies<STAGES - 2>();
	sums.load(stages, stages + A_SIZE, 0);

	_Pragma("unroll 1") for (offset slice = 0; slice < job.slices; slice++)
	{
		UNROLLED
		for (int step = 0; step < engine::STEPS; step++) {
			/*
			 * The last step's operands are in registers, so the wait hides behind it.
			 */
			if (step == engine::STEPS - 1) {
				wait_for_copies<STAGES - 2>();
				reading = next_stage(reading);
			}
			sums.load(stages + reading, stages + reading + A_SIZE,
				  (step + 1) % engine::STEPS);
			if (step == 0)
				fetch(slice + STAGES - 1);
			sums.multiply(step);
		}
	}
	if (ADDS_IN_SHARED_MEMORY)
		__syncthreads();
	hand_in(sums, job, result);
	add_up_stash<THREADS>(job, result);
}
