/* The kinds of mask, for the kernel and for its reference. */
#pragma once

#include "../common/macros.h"

#define MASK_none 1
#define MASK_keys 2
#define MASK_pairs 3
#define MASK_heads 4
#define MASK_IS(word) (JOIN(MASK_, SHAPE_MASK) == MASK_##word)

/* A mask this low would swallow any score, so it replaces the score, even one that is NaN. */
#define HIDING_MASK (-1e30F)
