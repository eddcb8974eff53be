#include "daemon/http/resource_pool.h"

#include "base/clock.h"

struct holding {
	uint32_t user;
	uint64_t amount;
};

void resource_pool_init(struct resource_pool *pool, const char *unit)
{
	*pool = (struct resource_pool){ .unit = unit,
					.mutex = PTHREAD_MUTEX_INITIALIZER,
					.freed = PTHREAD_COND_INITIALIZER,
					.holdings = HASH_TABLE(uint32_t, struct holding) };
}

void resource_pool_free(struct resource_pool *pool)
{
	hash_table_free(&pool->holdings);
}

static int try_to_take(struct resource_pool *pool, uint32_t user, uint64_t amount,
		       struct allowance allowance, struct error *err)
{
	struct holding *holding = hash_table_find(&pool->holdings, &user);

	if (allowance_check(allowance, holding ? holding->amount : 0, pool->total, pool->unit,
			    err) < 0)
		return failure(err);
	holding = hash_table_add(&pool->holdings, &user);
	holding->amount += amount;
	pool->total += amount;
	return 0;
}

int resource_pool_take(struct resource_pool *pool, uint32_t user, uint64_t amount,
		       struct allowance allowance, double seconds, struct error *err)
{
	const struct timespec until = clock_timespec(clock_now() + seconds);
	int status;

	pthread_mutex_lock(&pool->mutex);
	do
		status = try_to_take(pool, user, amount, allowance, err);
	while (status == ERR_BUSY && seconds > 0 &&
	       pthread_cond_clockwait(&pool->freed, &pool->mutex, CLOCK_MONOTONIC, &until) == 0);
	pthread_mutex_unlock(&pool->mutex);
	return status;
}

void resource_pool_give_back(struct resource_pool *pool, uint32_t user, uint64_t amount)
{
	struct holding *holding;

	if (amount == 0)
		return;
	pthread_mutex_lock(&pool->mutex);
	holding = hash_table_find(&pool->holdings, &user);
	holding->amount -= amount;
	pool->total -= amount;
	if (holding->amount == 0)
		hash_table_remove(&pool->holdings, &user);
	pthread_cond_broadcast(&pool->freed);
	pthread_mutex_unlock(&pool->mutex);
}
