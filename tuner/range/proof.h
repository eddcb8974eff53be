/*
 * What a region must show before it answers: that its configs are right across it, and that they
 * beat the default in fresh runs. Private to tuner/range/.
 */
#pragma once

#include "tuner/confirmation.h"
#include "tuner/range/survey.h"

/* Start from PROOFS_INIT. */
struct proofs {
	struct hash_table passed; /* checks */
	struct confirmed_gain {
		size_t contender;
		struct gain gain; /* zeroed if none was shown */
	} gains[MAX_SITES];	  /* by site */
};

struct passed_check {
	struct range_point point;
	size_t contender;
};

#define PROOFS_INIT \
	((struct proofs){ .passed = HASH_TABLE(struct passed_check, struct passed_check) })

static inline void proofs_free(struct proofs *proofs)
{
	hash_table_free(&proofs->passed);
}

/* Chooses the cover, again after each finding against it, until all its regions are proven. */
int survey_prove(struct survey *s, struct proofs *proofs);
/* Without running anything. Gives the site that confirmed its gain, or NULL if none had to. */
bool region_is_proven(struct survey *s, struct proofs *proofs, const struct cover_region *region,
		      const struct site **confirmed_at);
