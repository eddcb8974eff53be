/* The sizes of the buffers and the launches, for the kernels and for a host program in C. */
#pragma once

#include "../common/grid.cl"

#define SPARE_CHANNELS VW
#define SPARE_FILTERS GROUP_COLUMNS

#include "indices.h"

/*
 * Every method is PARTS x POINTS products of M x K by K x N. Depthwise, the groups lie side by side
 * in one part. A direct tile stays in one row of y, so there M counts the rows rounded up.
 */
#define PARTS (IS_DEPTHWISE ? 1 : SHAPE_GROUPS)
#define POINTS (IS_WINOGRAD ? SIDE * SIDE : 1)
#define RUNS (IS_WINOGRAD ? 1 : TAPS)
#define M                                                             \
	(IS_WINOGRAD		? PATCHES                             \
	 : ALGORITHM_IS(direct) ? BATCH * OUT_H * ROUND_UP(OUT_W, MR) \
				: PIXELS)
#define N (FILTERS / PARTS)
#define K (RUNS * GROUP_CHANNELS)
#define N_VECTORS DIVIDE_UP(N, VW)

/*
 * Each product's weights are panels of K x PANEL. Winograd's are followed by each part's plain
 * taps, laid out alike, for patches with outliers. Last come the zeros of padding.
 */
#define PANEL (IS_DEPTHWISE ? N : GROUP_COLUMNS)
#define B_COLUMNS ROUND_UP(N, PANEL)
#define B_SIZE (K * B_COLUMNS)
#define PLAIN_PRODUCT(part) (PARTS * POINTS + (IS_WINOGRAD ? (part)*TAPS : 0))
#define ZEROS_AT (B_SIZE * PLAIN_PRODUCT(PARTS))
#define PACKED_SIZE (ZEROS_AT + GROUP_CHANNELS)

/* clang-format off */
#define LAUNCH(name, sizes) { #name, { sizes##_GLOBAL }, { sizes##_LOCAL } }
/* clang-format on */
#define COVERING(across, down, deep) ROUND_UP(across, WX), ROUND_UP(down, WY), (deep)

#define PACK_GLOBAL COVERING(DIVIDE_UP(B_COLUMNS, VW), GROUP_CHANNELS, PARTS)
#define PACK_LOCAL WX, WY, 1
#define PACKING LAUNCH(conv2d_pack_weights, PACK)
#define CONV2D_LOCAL WX, WY, 1

#if IS_WINOGRAD

/* Both halves of the workspace are point x patch x channel. The gap spreads the cache sets. */
#define GAP 32
#define INPUT_ROW ROUND_UP(CHANNELS, VW)
#define INPUT_PLANE (PATCHES * INPUT_ROW + GAP)
#define PRODUCT_ROW (PARTS * N_VECTORS * VW)
#define PRODUCT_PLANE (PATCHES * PRODUCT_ROW + GAP)
#define WORKSPACE_SIZE (POINTS * (INPUT_PLANE + PRODUCT_PLANE))

#define SPREAD_GLOBAL COVERING(INPUT_ROW / VW, PATCHES, 1)
#define SPREAD_LOCAL WX, WY, 1
#define MULTIPLY_GLOBAL GLOBAL_X, GLOBAL_Y, (PARTS * POINTS)
#define MULTIPLY_LOCAL WX, WY, 1
#define CONV2D_GLOBAL COVERING(N_VECTORS, PATCHES, PARTS)
#define LAUNCHES \
	LAUNCH(conv2d_spread, SPREAD), LAUNCH(conv2d_multiply, MULTIPLY), LAUNCH(conv2d, CONV2D)

#else

#define WORKSPACE_SIZE 0
#define CONV2D_GLOBAL GLOBAL_X, GLOBAL_Y, PARTS
#define LAUNCHES LAUNCH(conv2d, CONV2D)

#endif
