/*
 * The "auto" strategy for many parameters, such as a compiler's flags, of which few matter. Most
 * trials make many changes to the default at once, so that each tells something about all of them.
 * Every few trials, one makes only the changes that are believed to help.
 */
#pragma once

#include "tuner/search.h"

int propose_by_screening(struct search *search, struct config *out);
