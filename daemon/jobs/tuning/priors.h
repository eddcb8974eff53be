/* Finds in the store what a search can learn from. */
#pragma once

#include "store/records/series.h"
#include "tuner/prior.h"

/* The series most like @own. Free @out even after an error. */
int priors_load(struct store *store, const struct series *own, struct priors *out,
		struct error *err);
