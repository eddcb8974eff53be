/* Which configs enter a play-off. */
#pragma once

#include "tuner/tuning.h"

/*
 * Fills @race with the leaders, best first, and then with the champion and @base, if they work.
 * Returns how many are leaders. @base may be NULL.
 */
size_t entrants_choose(const struct tuning *tuning, const struct config *base, struct race *race);
/* Its index in @race, or -1. @config may be NULL. */
int entrants_find(const struct race *race, const struct config *config);
