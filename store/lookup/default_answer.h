/* The answer when no record is usable. */
#pragma once

#include "store/lookup/state.h"

/* After lookup_choose(). ERR_NO_ANSWER if the store knows the default to be unfit for the query. */
int lookup_default(const struct lookup *lookup, struct answer *out);
