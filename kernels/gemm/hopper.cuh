/*
 * A block's products on Hopper. One thread keeps the copy engine filling a ring of STAGES slices,
 * and WM warps empty it into the tensor cores. If there are fewer blocks than jobs, the next job's
 * slices arrive while this one's sums are stored. The blocks of a PAIR each fetch half of B for
 * both.
 */
#pragma once

#include "../common/split.cuh"
#include "tma.cuh"
#include "wgmma.cuh"

struct stage {
	unsigned char a[TILE_M / BOX][BOX_BYTES], b[TILE_N / BOX][BOX_BYTES];
};

struct ring {
	union {
		stage stages[STAGES];
		unsigned char stash[LARGER(STASH_BYTES, 1)];
	};
	barrier filled[STAGES], emptied[STAGES];
};

constexpr int THREADS = WARP * (WM + 1), SHARED_BYTES = sizeof(ring);

#define PRODUCT_KERNEL extern "C" __global__ IN_CLUSTERS __launch_bounds__(THREADS, 1)

struct turn {
	int stage = 0;
	unsigned lap = 0; /* only its parity */

	METHOD void advance()
	{
		if (++stage == STAGES) {
			stage = 0;
			lap ^= 1;
		}
	}
};

INLINE void fill(ring *ring, const tensor_map *a, const tensor_map *b)
{
	constexpr int OWN_B_BOXES = TILE_N / BOX / (1 + PAIR);
	int first_b_box = blockIdx.x % (1 + PAIR) * OWN_B_BOXES;
	turn turn;

	for (unsigned number = blockIdx.x; number < JOBS; number += gridDim.x) {
		job job = job_of(number);

		for (int slice = 0; slice < job.slices; slice++, turn.advance()) {
			stage *stage = &ring->stages[turn.stage];
			barrier *filled = &ring->filled[turn.stage];
			int k = job.first_k + slice * TILE_K;

			ring->emptied[turn.stage].wait(turn.lap ^ 1);
			filled->arrive_announcing(sizeof(*stage));
			UNROLLED
			for (int i = 0; i < TILE_M / BOX; i++)
				start_box<A_IS_K_INNER, false>(stage->a[i], a, job.product,
							       job.row + i * BOX, k, filled);
			UNROLLED
			for (int own = 0, j = first_b_box; own < OWN_B_BOXES; own++, j++)
				start_box<B_IS_K_INNER, PAIR>(stage->b[j], b, job.product,
							      job.column + j * BOX, k, filled);
		}
	}
}

INLINE void release(barrier *emptied, int lane)
{
	if (PAIR && lane < 2)
		emptied->arrive_in_block(lane);
	else if (lane == 0)
		emptied->arrive();
}

template <class finder> INLINE void empty(ring *ring, finder result_of)
{
	/*
	 * The shuffle tells the compiler that the lanes agree, and it then uses scalar registers.
	 */
	int a_box = __shfl_sync(~0U, warp_place().row / BOX, 0);
	turn turn;

	for (unsigned number = blockIdx.x; number < JOBS; number += gridDim.x) {
		job job = job_of(number);
		int previous = 0;
		engine sums;

		_Pragma("unroll 1") for (int slice = 0; slice < job.slices; slice++, turn.advance())
		{
			stage *stage = &ring->stages[turn.stage];

			ring->filled[turn.stage].wait(turn.lap);
			sums.start(stage->a[a_box], stage->b);
			sums.wait_for_all_but_the_last();
			if (slice > 0)
				release(&ring->emptied[previous], sums.warp.lane);
			previous = turn.stage;
		}
		sums.wait_for_all();
		release(&ring->emptied[previous], sums.warp.lane);
		if (ADDS_IN_SHARED_MEMORY)
			asm volatile("bar.sync 1, %0;" ::"n"(WARP * WM) : "memory");
		hand_in(sums, job, result_of(job.product));
	}
}

template <class finder>
INLINE void multiply(const tensor_map *a, const tensor_map *b, finder result_of)
{
	ring *ring = (struct ring *)shared_memory;
	bool fills = threadIdx.x == WARP * WM;
	job first = job_of(blockIdx.x);

	if (fills) {
		prefetch_map(a);
		prefetch_map(b);
		for (int stage = 0; stage < STAGES; stage++) {
			ring->filled[stage].expect(1);
			ring->emptied[stage].expect(WM * (1 + PAIR));
		}
		publish_barriers();
	}
	PAIR ? sync_cluster() : __syncthreads();
	if (threadIdx.x < WARP * WM)
		empty(ring, result_of);
	else if (fills)
		fill(ring, a, b);
	__syncwarp();
	/* With a SPLIT, a block has only one job. */
	add_up_stash<THREADS>(first, result_of(first.product));
	/* The other block may yet arrive at this one's barriers. */
	if (PAIR)
		outlast_cluster();
}
