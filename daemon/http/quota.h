/* Something that all users draw on, such as connections, and how much of it each holds now. */
#pragma once

#include <pthread.h>

#include "base/error.h"

struct allowance {
	uint64_t each, all;
};

struct quota {
	const char *unit; /* a plural, for messages */
	pthread_mutex_t mutex;
	pthread_cond_t freed;
	uint64_t total;
	struct holding *holdings;
	size_t count, capacity;
};

void quota_init(struct quota *quota, const char *unit);
void quota_free(struct quota *quota);

/*
 * Waits up to @seconds for room, and then gives ERR_BUSY. Any room will do for any @amount, so that
 * nothing is too large to ever get its turn.
 */
int quota_take(struct quota *quota, uint32_t user, uint64_t amount, struct allowance allowance,
	       double seconds, struct error *err);
void quota_give_back(struct quota *quota, uint32_t user, uint64_t amount);

/* Whatever the settings say, one user leaves a quarter to the others. */
static inline struct allowance allowance_of(uint64_t each, uint64_t all)
{
	return (struct allowance){ MIN(each, all - all / 4), all };
}

/* ERR_BUSY unless there is room beside what one user has @held, and all have in @total. */
int allowance_check(struct allowance allowance, uint64_t held, uint64_t total, const char *unit,
		    struct error *err);
