/*
 * The "auto" strategy for up to a few dozen parameters. After a few first trials, it proposes the
 * config with the highest expected improvement. No step can rate them all, so each takes a part of
 * the pool, the neighbours of the leaders, and the best of the step before.
 */
#pragma once

#include "tuner/search.h"

int propose_by_model(struct search *search, struct config *out);
