/* Records and ranks as an explanation shows them. */
#pragma once

#include "store/lookup/state.h"

json_t *describe_rank(const struct rank *rank);
/* Its "differences" list every field in which the record is not what @query asks for. */
int describe_record(const struct query *query, const struct machine *machine,
		    const struct batch *batch, const char *shape, json_t **out, struct error *err);
/* Adds to such a @list, unless the two agree or nothing is @asked. */
void add_difference(json_t *list, const char *field, const char *asked, const char *stored);
