/* How much of something each user may hold, and how much all may hold together. */
#pragma once

#include "base/error.h"

struct allowance {
	uint64_t each, all;
};

/* Whatever the settings say, one user leaves a quarter to the others. */
static inline struct allowance allowance_of(uint64_t each, uint64_t all)
{
	return (struct allowance){ MIN(each, all - all / 4), all };
}

/* ERR_BUSY unless there is room beside what one user has @held, and all have in @total. */
int allowance_check(struct allowance allowance, uint64_t held, uint64_t total, const char *unit,
		    struct error *err);
