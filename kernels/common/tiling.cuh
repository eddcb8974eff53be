/*
 * How PRODUCTS products of M x K by K x N are shared out. The includer defines those, and "offset".
 *
 * A warp takes ROWS x COLUMNS of the result, DEPTH of k at a time. A block has WM x WN x WK warps,
 * and SPLIT blocks share out k for one tile. They add up their sums in a CLUSTER, or else in the
 * workspace.
 */
#pragma once

#include "shared.cuh"

constexpr int WARP = 32;
constexpr int TILE_M = WM * ROWS, TILE_N = WN * COLUMNS, TILE_K = WK * DEPTH;

#define SPLITS_IN_WORKSPACE (SPLIT > 1 && !CLUSTER)

/* A PAIR is a cluster of two tiles, one above the other. */
#ifndef PAIR
#define PAIR 0
#endif
constexpr int CLUSTER_BLOCKS = CLUSTER ? SPLIT : 1 + PAIR;
#if CLUSTER || PAIR
#define IN_CLUSTERS __cluster_dims__(CLUSTER_BLOCKS, 1, 1)
#else
#define IN_CLUSTERS
#endif

constexpr offset ROW_TILES = ROUND_UP(DIVIDE_UP(M, TILE_M), 1 + PAIR),
		 COLUMN_TILES = DIVIDE_UP(N, TILE_N);
constexpr offset SLICES = DIVIDE_UP(K, TILE_K), SLICES_PER_JOB = DIVIDE_UP(SLICES, SPLIT);
constexpr offset JOBS = PRODUCTS * ROW_TILES * COLUMN_TILES * SPLIT;

/*
 * Blocks go down a band of so many tiles before they go across, so that L2 holds what they share.
 */
constexpr int BAND = 8;

/* One block's work: a tile, and some slices of k. */
struct job {
	offset product, row, column;
	offset first_k, slices;
	int share; /* of the SPLIT */
};

INLINE job job_of(unsigned number)
{
	int share = number % SPLIT;
	unsigned tile = number / SPLIT % (ROW_TILES * COLUMN_TILES);
	unsigned top = tile / (BAND * COLUMN_TILES) * BAND, within = tile % (BAND * COLUMN_TILES);
	unsigned height = ROW_TILES <= BAND	    ? ROW_TILES
			  : top + BAND <= ROW_TILES ? BAND
						    : LARGER(ROW_TILES % BAND, 1);
	offset first_slice = share * SLICES_PER_JOB;

	return { (offset)(number / SPLIT / (ROW_TILES * COLUMN_TILES)),
		 (offset)(top + within % height) * TILE_M,
		 (offset)(within / height) * TILE_N,
		 first_slice * TILE_K,
		 SLICES % SPLIT == 0 ? SLICES_PER_JOB
				     : SMALLER(SLICES_PER_JOB, SLICES - first_slice),
		 share };
}

/* Where this thread's warp starts within the tile. */
struct warp_place {
	int lane = threadIdx.x % WARP, number = threadIdx.x / WARP;
	int row = number % WM * ROWS, column = number / WM % WN * COLUMNS;
	int layer = WK == 1 ? 0 : number / (WM * WN), k = layer * DEPTH;
};
