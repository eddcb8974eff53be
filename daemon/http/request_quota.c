#include "daemon/http/request_quota.h"

#define MEBIBYTE ((uint64_t)1 << 20)
#define TURN_WAIT_SECONDS 2

static const struct {
	const char *unit;
	struct allowance allowance;
	double wait;
} rates[TOLL_COUNT] = {
	[TOLL_MEMORY] = { "bytes of requests and replies", { 128 * MEBIBYTE, 512 * MEBIBYTE }, 0 },
	[TOLL_BATCH] = { "large queries at a time", { 2, 8 }, TURN_WAIT_SECONDS },
	[TOLL_ANALYSIS] = { "reports and long lists at a time", { 2, 8 }, TURN_WAIT_SECONDS },
	[TOLL_WAIT] = { "long waits for jobs", { 128, 512 }, 0 },
};

void tolls_init(struct tolls *tolls)
{
	for (size_t i = 0; i < TOLL_COUNT; i++)
		quota_init(&tolls->quotas[i], rates[i].unit);
}

void tolls_free(struct tolls *tolls)
{
	for (size_t i = 0; i < TOLL_COUNT; i++)
		quota_free(&tolls->quotas[i]);
}

int tab_raise(struct tab *tab, enum toll toll, uint64_t amount, struct error *err)
{
	if (tab->caller.is_admin || amount <= tab->held[toll])
		return 0;
	if (quota_take(&tab->tolls->quotas[toll], tab->caller.uid, amount - tab->held[toll],
		       rates[toll].allowance, rates[toll].wait, err) < 0)
		return failure(err);
	tab->held[toll] = amount;
	return 0;
}

static void give_back_from(struct tab *tab, enum toll first)
{
	for (size_t i = first; i < TOLL_COUNT; i++) {
		quota_give_back(&tab->tolls->quotas[i], tab->caller.uid, tab->held[i]);
		tab->held[i] = 0;
	}
}

void tab_end_turns(struct tab *tab)
{
	give_back_from(tab, TOLL_BATCH);
}

void tab_close(struct tab *tab)
{
	give_back_from(tab, TOLL_MEMORY);
}
