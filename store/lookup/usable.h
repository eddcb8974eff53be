/* Which configs of a series may answer a query. */
#pragma once

#include "store/lookup/state.h"

/* Sets the candidate's "rank" to its first usable one, if it has any. */
int candidate_examine(struct lookup *lookup, struct candidate *candidate);
/* 0 if @rank, which is the candidate's, is usable, or else ERR_NO_ANSWER. Sets its "varies". */
int candidate_check_rank(struct lookup *lookup, struct candidate *candidate, struct rank *rank);
