/* The geometry for a GPU, which is much quicker with 32-bit indices where they are enough. */
#pragma once

/* Where x and y start within their buffers, since OpenCL cannot point into one at will. */
#ifndef X_START
#define X_START 0
#define Y_START 0
#define WIDEST_PITCH 0
#endif

/* These bound the size of every buffer, with what tiles and vectors add to it. */
#define MOST_VALUES                                                       \
	(4 * SHAPE_N * (SHAPE_H + SHAPE_PAD_TOP + SHAPE_PAD_BOTTOM + 2) * \
	 (SHAPE_W + SHAPE_PAD_LEFT + SHAPE_PAD_RIGHT + 2) *               \
	 (SHAPE_C + SHAPE_K + WIDEST_PITCH + (SHAPE_GROUPS + 1) * SPARE_CHANNELS))
#define MOST_WEIGHTS (6 * SHAPE_R * SHAPE_S * SHAPE_C * (SHAPE_K / SHAPE_GROUPS + SPARE_FILTERS))
#if MOST_VALUES < 0x7f000000 && MOST_WEIGHTS < 0x7f000000
typedef int offset;
#else
typedef long offset;
#endif

#include "geometry.h"

#define IS_WINOGRAD (ALGORITHM_IS(winograd2) || ALGORITHM_IS(winograd4))
