/* Which configs of a series may answer a query. */
#pragma once

#include "store/lookup/state.h"

/* Sets the candidate's "rank" to its first usable one, if it has any. */
int candidate_examine(struct lookup *lookup, struct candidate *candidate);
