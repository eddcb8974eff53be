#include "daemon/http/request_quota.h"

#define MEBIBYTE ((uint64_t)1 << 20)
#define TURN_WAIT_SECONDS 2

static const struct {
	const char *unit;
	struct allowance allowance;
	double wait;
} limits[QUOTA_KIND_COUNT] = {
	[QUOTA_MEMORY] = { "bytes of requests and replies", { 128 * MEBIBYTE, 512 * MEBIBYTE }, 0 },
	[QUOTA_BATCH] = { "large queries at a time", { 2, 8 }, TURN_WAIT_SECONDS },
	[QUOTA_ANALYSIS] = { "reports and long lists at a time", { 2, 8 }, TURN_WAIT_SECONDS },
	[QUOTA_WAIT] = { "long waits for jobs", { 128, 512 }, 0 },
};

void quota_pools_init(struct quota_pools *pools)
{
	for (size_t i = 0; i < QUOTA_KIND_COUNT; i++)
		resource_pool_init(&pools->of[i], limits[i].unit);
}

void quota_pools_free(struct quota_pools *pools)
{
	for (size_t i = 0; i < QUOTA_KIND_COUNT; i++)
		resource_pool_free(&pools->of[i]);
}

int request_quota_raise(struct request_quota *quota, enum quota_kind kind, uint64_t amount,
			struct error *err)
{
	if (quota->caller.is_admin || amount <= quota->held[kind])
		return 0;
	if (resource_pool_take(&quota->pools->of[kind], quota->caller.uid,
			       amount - quota->held[kind], limits[kind].allowance,
			       limits[kind].wait, err) < 0)
		return failure(err);
	quota->held[kind] = amount;
	return 0;
}

static void give_back_from(struct request_quota *quota, enum quota_kind first)
{
	for (size_t i = first; i < QUOTA_KIND_COUNT; i++) {
		resource_pool_give_back(&quota->pools->of[i], quota->caller.uid, quota->held[i]);
		quota->held[i] = 0;
	}
}

void request_quota_end_turns(struct request_quota *quota)
{
	give_back_from(quota, QUOTA_BATCH);
}

void request_quota_release(struct request_quota *quota)
{
	give_back_from(quota, QUOTA_MEMORY);
}
