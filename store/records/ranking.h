/*
 * Merges a play-off's result into a series' ranks. A query takes the first rank that fits its
 * filter, so a race under one filter must not displace the answers under the others.
 */
#pragma once

#include "store/records/playoff_result.h"
#include "store/records/ranks.h"

struct ranked_config {
	const struct trial *trial; /* the place that stands for it in this play-off, or NULL */
	struct rank rank;	   /* as it was */
	struct config config;
	struct config_properties properties;
};

struct ranking {
	struct arena arena;
	struct ranked_config *items;
	size_t count, capacity;
};

/* The served places, and the earlier ranks that must stay among them, best first. */
int ranking_after(struct txn *txn, const struct workload *workload, const struct digest *series,
		  const struct playoff_result *result, struct ranking *out);
void ranking_free(struct ranking *ranking);
