/*
 * What each change does to a config's cost, where most do nothing. It is a Bayesian regression with
 * a spike-and-slab prior, fitted by Gibbs sampling. Pairs of the changes that seem to matter get
 * terms of their own.
 */
#pragma once

#include "tuner/changes.h"

#define MAX_NOTABLE 10
#define MAX_PAIRS (MAX_NOTABLE * (MAX_NOTABLE - 1) / 2)

struct effect {
	double drawn;	   /* one that fits the trials; 0 for none */
	double mean;	   /* of those drawn in the latest fit */
	double certainty;  /* that it is not 0 */
	double notability; /* the highest certainty of late */
};

struct regression {
	struct effect *effects; /* for each change, and then for each pair of notable ones */
	size_t notable[MAX_NOTABLE], notable_count;
	double noise; /* the standard deviation of what they leave */
};

void regression_init(struct regression *fit, const struct changes *changes);
void regression_free(struct regression *fit);
/* Goes on from the last fit. @changes must have a success. */
void regression_fit(struct regression *fit, const struct changes *changes, struct random *random);

/*
 * Marks in @chosen the changes, at most one for each parameter, whose @costs add up to the least.
 * Those are in the order of the effects.
 */
void regression_minimise(const struct regression *fit, const struct changes *changes,
			 const double *costs, bool *chosen);
