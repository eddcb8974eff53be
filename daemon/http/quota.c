#include "daemon/http/quota.h"

#include <inttypes.h>

#include "base/clock.h"

struct holding {
	uint32_t user;
	uint64_t amount;
};

void quota_init(struct quota *quota, const char *unit)
{
	*quota = (struct quota){ .unit = unit,
				 .mutex = PTHREAD_MUTEX_INITIALIZER,
				 .freed = PTHREAD_COND_INITIALIZER };
}

void quota_free(struct quota *quota)
{
	free(quota->holdings);
}

int allowance_check(struct allowance allowance, uint64_t held, uint64_t total, const char *unit,
		    struct error *err)
{
	bool is_own = held >= allowance.each;

	if (!is_own && total < allowance.all)
		return 0;
	return fail(err, ERR_BUSY, "the daemon's limit of %" PRIu64 " %s %s is reached; try later",
		    is_own ? allowance.each : allowance.all, unit,
		    is_own ? "for one user" : "in all");
}

static struct holding *find_holding(const struct quota *quota, uint32_t user)
{
	for (size_t i = 0; i < quota->count; i++)
		if (quota->holdings[i].user == user)
			return &quota->holdings[i];
	return NULL;
}

static int try_to_take(struct quota *quota, uint32_t user, uint64_t amount,
		       struct allowance allowance, struct error *err)
{
	struct holding *holding = find_holding(quota, user);

	if (allowance_check(allowance, holding ? holding->amount : 0, quota->total, quota->unit,
			    err) < 0)
		return failure(err);
	if (!holding) {
		if (!array_reserve(&quota->holdings, &quota->capacity, quota->count,
				   sizeof(*holding)))
			return fail_memory(err);
		holding = &quota->holdings[quota->count++];
		*holding = (struct holding){ .user = user };
	}
	holding->amount += amount;
	quota->total += amount;
	return 0;
}

int quota_take(struct quota *quota, uint32_t user, uint64_t amount, struct allowance allowance,
	       double seconds, struct error *err)
{
	const struct timespec until = clock_timespec(clock_now() + seconds);
	int status;

	pthread_mutex_lock(&quota->mutex);
	do
		status = try_to_take(quota, user, amount, allowance, err);
	while (status == ERR_BUSY && seconds > 0 &&
	       pthread_cond_clockwait(&quota->freed, &quota->mutex, CLOCK_MONOTONIC, &until) == 0);
	pthread_mutex_unlock(&quota->mutex);
	return status;
}

void quota_give_back(struct quota *quota, uint32_t user, uint64_t amount)
{
	struct holding *holding;

	if (amount == 0)
		return;
	pthread_mutex_lock(&quota->mutex);
	holding = find_holding(quota, user);
	holding->amount -= amount;
	quota->total -= amount;
	if (holding->amount == 0)
		*holding = quota->holdings[--quota->count];
	pthread_cond_broadcast(&quota->freed);
	pthread_mutex_unlock(&quota->mutex);
}
