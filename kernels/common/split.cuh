/*
 * Adding up sums over parts of k: those of a block's WK layers of warps, those of a cluster's
 * blocks, and those left in the workspace. The order is fixed, so every run gives the same bits.
 */
#pragma once

#include "output.cuh"
#include "tiling.cuh"

constexpr bool ADDS_IN_SHARED_MEMORY = WK > 1 || CLUSTER;

constexpr int STASH_RUN = 4, STASH_PITCH = TILE_N + STASH_RUN, STASH_LAYER = TILE_M * STASH_PITCH;
constexpr int STASH_BYTES = ADDS_IN_SHARED_MEMORY ? WK * STASH_LAYER * sizeof(sum) : 0;

/* In the stash, the sums take the place of the operands, which nobody may still be reading. */
template <class engine, class destination>
INLINE void hand_in(const engine &sums, const job &job, const destination &result)
{
	sums.for_each_run([&](int row, int column, auto run) {
		if (ADDS_IN_SHARED_MEMORY)
			store_run(run, (sum *)shared_memory + warp_place().layer * STASH_LAYER +
					       row * STASH_PITCH + column);
		else
			result.store(job.row + row, job.column + column, run);
	});
}

/* The threads of @BLOCKS blocks share out the tile, and add up @PARTS for each run of it. */
template <int THREADS, int BLOCKS, int PARTS, class finder, class taker>
INLINE void add_parts(int rank, finder part_of, taker take)
{
	constexpr int RUNS_PER_ROW = TILE_N / STASH_RUN, RUNS = TILE_M * RUNS_PER_ROW;
	constexpr int SHARE = DIVIDE_UP(RUNS, BLOCKS);

	_Pragma("unroll 4") for (int first = 0; first < SHARE; first += THREADS)
	{
		int own = first + threadIdx.x, number = rank * SHARE + own;
		int row = number / RUNS_PER_ROW, column = number % RUNS_PER_ROW * STASH_RUN;
		sum *stashed = (sum *)shared_memory + row * STASH_PITCH + column;
		run<sum, STASH_RUN> total = {};

		if ((SHARE % THREADS != 0 && own >= SHARE) ||
		    (RUNS % BLOCKS != 0 && number >= RUNS))
			break;
		UNROLLED
		for (int part = 0; part < PARTS; part++)
			add_run<STASH_RUN>(total.at, part_of(stashed, part));
		take(row, column, total, stashed);
	}
}

/* Every thread of the block calls this, after hand_in(). */
template <int THREADS, class destination>
INLINE void add_up_stash(const job &job, const destination &result)
{
	auto store = [&](int row, int column, auto total, sum *) {
		result.store(job.row + row, job.column + column, total);
	};
	auto keep = [](int, int, auto total, sum *stashed) { store_run(total, stashed); };
	auto in_layer = [](sum *stashed, int layer) { return stashed + layer * STASH_LAYER; };

	if constexpr (WK > 1) {
		__syncthreads();
		if constexpr (CLUSTER)
			add_parts<THREADS, 1, WK>(0, in_layer, keep);
		else
			add_parts<THREADS, 1, WK>(0, in_layer, store);
	}
	if constexpr (CLUSTER) {
		sync_cluster();
		add_parts<THREADS, SPLIT, SPLIT>(
			job.share, [](sum *stashed, int rank) { return in_block(stashed, rank); },
			store);
		outlast_cluster();
	}
}

/* The workspace is SPLIT x PRODUCTS x M x N. */
constexpr size_t RESULTS = (size_t)PRODUCTS * M * N;
constexpr size_t SPLIT_WORKSPACE_SIZE = SPLITS_IN_WORKSPACE ? SPLIT * RESULTS : 0;

INLINE output<sum, N, false> part_in_workspace(sum *workspace, const job &job)
{
	return { workspace + job.share * RESULTS + (size_t)job.product * M * N };
}

/* For a launch of its own, with a thread for each result. */
template <class finder> INLINE void add_up_workspace(const sum *workspace, finder result_of)
{
	size_t at = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
	run<sum, 1> total = {};

	if (at >= RESULTS)
		return;
	UNROLLED
	for (int share = 0; share < SPLIT; share++)
		total.at[0] += workspace[share * RESULTS + at];
	result_of(at / N / M).store(at / N % M, at % N, total);
}
