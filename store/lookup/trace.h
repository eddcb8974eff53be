/* The steps of a lookup and the records that it saw, as an explanation shows them. */
#pragma once

#include "store/lookup/state.h"

json_t *describe_record(const struct machine *machine, const struct batch *batch, const char *shape,
			json_t *differences);
/* Adds to @list every field in which a record is not what @query asks for. */
int add_differences(json_t *list, const struct query *query, const struct machine *machine,
		    const char *shape, struct error *err);
/* Adds to such a @list, unless the two agree or nothing is @asked. */
void add_difference(json_t *list, const char *field, const char *asked, const char *stored);

/* Without lookup->trace these do nothing. */
void note_level(struct lookup *lookup);
/* The ranks that were skipped since the last such call go with @candidate. */
int note_candidate(struct lookup *lookup, const struct candidate *candidate, const char *verdict);
int note_outranked(struct lookup *lookup, const struct candidate *loser,
		   const struct candidate *winner);
bool wants_skipped_rank(const struct lookup *lookup);
void note_skipped_rank(struct lookup *lookup, const struct rank *rank, const char *reason);
