/* Chooses the sizes and the configs on which a range's budget is spent. Private to tuner/range/. */
#pragma once

#include "tuner/range/survey.h"

/* Leaves trials for the regret, and time for all that must follow. */
int survey_explore(struct survey *s);

/* How long it will take to check and confirm one region. */
double survey_region_seconds(const struct survey *s);
