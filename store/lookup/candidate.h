/* Which series may answer, and in what order. */
#pragma once

#include "store/lookup/state.h"

/* Adds the series of the index entry at @scan to the candidates, unless the query rules it out. */
int candidate_consider(struct lookup *lookup, const struct scan *scan, double distance);
/* By their preferences alone. The better one is less. */
int candidate_compare(const struct candidate *a, const struct candidate *b);
/*
 * Records of one machine may spell its target in several ways, and their times still compare. This
 * gives their candidates the same "timed_on" and preferences, and reorders them.
 */
void candidates_join_machines(const struct query *query, struct candidate *all, size_t count);
