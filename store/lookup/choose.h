/* Goes through the levels, and at each through the shapes, nearest first, until one answers. */
#pragma once

#include "store/lookup/state.h"

/* Set only "txn", "query" and any "trace" first. 1 with the winner and its level set, or 0. */
int lookup_choose(struct lookup *lookup, const struct candidate **winner);
void lookup_free(struct lookup *lookup);
#define autolookup CLEANUP(lookup_free) struct lookup
