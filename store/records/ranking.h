/*
 * The order that a play-off leaves behind. A query takes the first rank that fits its filter, so
 * the ranks hold the answers for all filters, and a race under one must not unseat the others'.
 */
#pragma once

#include "store/records/index.h"

struct standing {
	const struct trial *place; /* that it takes in this play-off, or NULL */
	struct rank rank;	   /* as it was */
	struct config config;
	struct traits traits;
};

struct ranking {
	struct arena arena;
	struct standing *items;
	size_t count, capacity;
};

/* The served places, and the earlier ranks that must stay among them, best first. */
int ranking_after(struct txn *txn, const struct series *series, const struct placing *placing,
		  struct ranking *out);
void ranking_free(struct ranking *standings);
/* Of the keys in TABLE_RANKS. */
struct key ranking_prefix(const struct digest *series);

/*
 * In a fleet, a play-off's record has the standings that it left, so that no member has to work
 * them out from what it happened to know at the time. This appends the present ones to @list.
 */
int ranking_list(struct txn *txn, const struct digest *series, json_t *list);
/* Makes them those of the latest play-off, less the configs whose latest trial failed. */
int ranking_settle(struct txn *txn, const struct digest *series);
