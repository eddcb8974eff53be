/* The sizes of one convolution, for every back end. The includer defines the type "offset". */
#pragma once

#include "../common/macros.h"

#define BATCH ((offset)SHAPE_N)
#define IN_H ((offset)SHAPE_H)
#define IN_W ((offset)SHAPE_W)
#define CHANNELS ((offset)SHAPE_C)
#define FILTERS ((offset)SHAPE_K)
#define GROUP_CHANNELS (CHANNELS / SHAPE_GROUPS)
#define GROUP_FILTERS (FILTERS / SHAPE_GROUPS)
#define TAPS (SHAPE_R * SHAPE_S)
#define IS_DEPTHWISE (SHAPE_GROUPS > 1 && SHAPE_GROUPS == SHAPE_C && SHAPE_GROUPS == SHAPE_K)

#define OUTPUTS(padded, taps, dilation, stride) \
	(((padded) - ((taps)-1) * (dilation)-1) / (stride) + 1)
#define OUT_H \
	OUTPUTS(IN_H + SHAPE_PAD_TOP + SHAPE_PAD_BOTTOM, SHAPE_R, SHAPE_DILATION_H, SHAPE_STRIDE_H)
#define OUT_W \
	OUTPUTS(IN_W + SHAPE_PAD_LEFT + SHAPE_PAD_RIGHT, SHAPE_S, SHAPE_DILATION_W, SHAPE_STRIDE_W)
#define PIXELS (BATCH * OUT_H * OUT_W)

/* Where a tap of the filter lies for a pixel of the output. Outside the input is padding. */
#define IN_ROW(row, r) ((row)*SHAPE_STRIDE_H + (r)*SHAPE_DILATION_H - SHAPE_PAD_TOP)
#define IN_COLUMN(column, s) ((column)*SHAPE_STRIDE_W + (s)*SHAPE_DILATION_W - SHAPE_PAD_LEFT)
#define HAS_ROW(row) (SHAPE_PAD_TOP + SHAPE_PAD_BOTTOM == 0 || ((row) >= 0 && (row) < IN_H))
#define HAS_COLUMN(column) \
	(SHAPE_PAD_LEFT + SHAPE_PAD_RIGHT == 0 || ((column) >= 0 && (column) < IN_W))

/*
 * x or y may be some of the channels of a wider tensor, whose pixels are then a pitch apart. The
 * residual has y's pitch. No config depends on that, so it is not part of the shape.
 */
#ifndef X_PITCH
#define X_PITCH CHANNELS
#endif
#ifndef Y_PITCH
#define Y_PITCH FILTERS
#endif
#define IN_PIXEL(image, row, column) ((((image)*IN_H + (row)) * IN_W + (column)) * X_PITCH)
#define OUT_PIXEL(image, row, column) ((((image)*OUT_H + (row)) * OUT_W + (column)) * Y_PITCH)

#define ALGORITHM_direct 1
#define ALGORITHM_implicit_gemm 2
#define ALGORITHM_winograd2 3
#define ALGORITHM_winograd4 4
#define ALGORITHM_IS(word) (JOIN(ALGORITHM_, ALGORITHM) == ALGORITHM_##word)

/* Winograd's method cuts y into square patches. */
#define PATCH (ALGORITHM_IS(winograd2) ? 2 : 4)
#define SIDE (PATCH + 2)
#define PATCH_ROWS DIVIDE_UP(OUT_H, PATCH)
#define PATCH_COLUMNS DIVIDE_UP(OUT_W, PATCH)
#define PATCHES (BATCH * PATCH_ROWS * PATCH_COLUMNS)
