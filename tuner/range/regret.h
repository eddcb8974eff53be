/* Measures what the regions lose against the best known configs. Private to tuner/range/. */
#pragma once

#include "protocol/regions.h"
#include "tuner/range/survey.h"

/*
 * Sets the regret of @regions, at new sizes if there are any, and trials and time for them. Returns
 * 1 in place of that if one of their configs failed on the way, and else 0.
 */
int survey_measure_regret(struct survey *s, struct regions *regions);
