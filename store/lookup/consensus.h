/* Finds the config that does best across the donors, each rated against its own best. */
#pragma once

#include "store/lookup/donors.h"

/*
 * Gives that config's rank to the nearest donor that measured it, and makes that *@winner. Leaves
 * both alone if none of the likeliest configs is usable.
 */
int consensus_choose(struct lookup *lookup, const struct donors *donors,
		     const struct candidate **winner);
