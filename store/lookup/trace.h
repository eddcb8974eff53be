/* Notes the steps of a lookup, for an explanation. Without lookup->trace these do nothing. */
#pragma once

#include "store/lookup/state.h"

void note_level(struct lookup *lookup);
/* The ranks that were skipped since the last such call go with @candidate. */
int note_candidate(struct lookup *lookup, const struct candidate *candidate, const char *verdict);
int note_outranked(struct lookup *lookup, const struct candidate *loser,
		   const struct candidate *winner);
bool wants_skipped_rank(const struct lookup *lookup);
void note_skipped_rank(struct lookup *lookup, const struct rank *rank, const char *reason);
