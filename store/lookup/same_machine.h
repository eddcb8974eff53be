/* Records of one machine may spell its target in several ways, and their times still compare. */
#pragma once

#include "store/lookup/state.h"

/* Gives the candidates of one machine the same "timed_on" and preferences. Reorders them. */
void candidates_join_machines(const struct query *query, struct candidate *all, size_t count);
