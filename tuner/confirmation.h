/*
 * Measures what one config gains over another, in runs that had no part in choosing it. A sample is
 * a short race of its own, so the interval also covers what changes only from race to race, such as
 * where code and data lie.
 */
#pragma once

#include "tuner/tuning.h"

#define FEWEST_SAMPLES 4
#define MOST_SAMPLES 400

struct gain {
	double speedup;
	struct interval interval;
};

/* Set the first three fields, and zero the others. */
struct confirmation {
	const struct config *base, *config;
	double enough_at; /* from then on, only a gain that is likely but not yet shown gets more */

	double log_speedups[MOST_SAMPLES];
	size_t count;
	double seconds; /* of timing */
	bool is_exact;
	const struct config *failed; /* one of the two, or NULL */
	struct outcome failure;
};

/* Takes samples until they are enough, or a config fails. After ERR_STOPPED it may go on. */
int confirmation_run(struct confirmation *confirmation, struct measurer *measurer,
		     const struct cancel_token *cancel, struct error *err);
/* False if the samples are too few to give an interval. */
bool confirmation_gain(const struct confirmation *confirmation, struct gain *out);
