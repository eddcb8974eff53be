/* Which machines have a say in the answer for one that was never measured, and how much. */
#pragma once

#include "store/lookup/state.h"

struct donor {
	struct candidate candidate; /* a copy of its most preferred series */
	struct candidate *listed;   /* the original; NULL for a machine from outside the level */
	double distance;	    /* from the asker's hardware */
	bool is_same_card;	    /* as the asker's, under another name */
	bool proposes;		    /* its configs may be the answer */
	double weight;
};

struct donors {
	struct donor items[MAX_DONORS]; /* the nearest first */
	size_t count;
	size_t level_count; /* of those at the level */
};

/*
 * @all are the level's @count candidates, in order of preference, and @first is the first of them
 * that has a usable config. *@out gets no donors where that one answers alone.
 */
int donors_gather(struct lookup *lookup, struct candidate *all, size_t count,
		  const struct candidate *first, struct donors *out);
