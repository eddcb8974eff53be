/* Finds in the store what a search can learn from. */
#pragma once

#include "store/series.h"
#include "tuner/precedent.h"

/* The series most like @own. Free @out even after an error. */
int precedents_load(struct store *store, const struct series *own, struct precedents *out,
		    struct error *err);
