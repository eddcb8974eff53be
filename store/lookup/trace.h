/* The steps of a lookup and the records that it saw, as an explanation shows them. */
#pragma once

#include "store/lookup/state.h"

/* These three need lookup->trace, and put what they make there. */

/* Adds to @record every field in which it is not what the query asks for. */
int add_differences(const struct lookup *lookup, struct explained_record *record,
		    const struct machine *machine, const char *shape);
/* Adds one, unless the two agree or nothing is @asked. */
void add_difference(const struct lookup *lookup, struct explained_record *record, const char *field,
		    const char *asked, const char *stored);
/* A copy of @draft that also says where the record is from. */
struct explained_record *describe_record(const struct lookup *lookup,
					 const struct explained_record *draft,
					 const struct machine *machine, const struct batch *batch,
					 const char *shape);

/* Without lookup->trace these do nothing. */
void note_level(struct lookup *lookup);
/* The ranks that were skipped since the last such call go with @candidate. */
int note_candidate(struct lookup *lookup, const struct candidate *candidate, const char *verdict);
int note_outranked(struct lookup *lookup, const struct candidate *loser,
		   const struct candidate *winner);
bool wants_skipped_rank(const struct lookup *lookup);
void note_skipped_rank(struct lookup *lookup, const struct rank *rank, const char *reason);
void note_donor(struct lookup *lookup, const struct candidate *donor, double weight, double share,
		bool is_estimate);
/* For a tuned range, if its @level was tried. @config may be NULL. */
int note_range(struct lookup *lookup, size_t level, const struct candidate *candidate,
	       const json_t *shape, const char *verdict, json_t *config);
