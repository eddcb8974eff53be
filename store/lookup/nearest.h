/* Finds the nearest shape by branch and bound over the index's cells, nearest cell first. */
#pragma once

#include "store/lookup/state.h"

/* Replaces the candidates with those of the nearest shape at the current level. */
int gather_nearest(struct lookup *lookup);
/* Replaces them with those of all the shapes in reach that lie beyond it. */
int gather_rest(struct lookup *lookup);
