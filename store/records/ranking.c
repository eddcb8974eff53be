#include "store/records/ranking.h"

#include "store/records/verdicts.h"

/* Between configs that were never raced together, whose scores are only roughly comparable. */
#define CLEAR_LEAD 1.1

struct merging {
	struct txn *txn;
	const struct workload *workload;
	const struct playoff_result *result;
	struct config_properties winner;
	struct ranking before;
};

void ranking_free(struct ranking *ranking)
{
	arena_free(&ranking->arena);
	free(ranking->items);
}

static void insert(struct ranking *list, size_t at, const struct ranked_config *item)
{
	array_grow(&list->items, &list->capacity, list->count, sizeof(*item));
	memmove(list->items + at + 1, list->items + at, (list->count++ - at) * sizeof(*item));
	list->items[at] = *item;
}

/* No filter admits a config whose properties cannot be worked out. */
static int find_properties(const struct merging *m, const struct config *config,
			   struct config_properties *out)
{
	struct error ignored;
	int varies;

	if (properties_of(m->workload, config, out, &ignored) < 0)
		*out = (struct config_properties){ .workspace_bytes = INT64_MAX };
	varies = out->reproducible ? verdict_find_variation(m->txn, m->workload, config) : 0;
	if (varies > 0)
		out->reproducible = false;
	return MIN(varies, 0);
}

/* The winner also takes the place of what it could have met, and can stand in for everywhere. */
static const struct trial *place_of(const struct merging *m, const struct ranked_config *item)
{
	struct error ignored;

	for (size_t i = 0; i < m->result->count; i++)
		if (config_equal(&m->result->places[i].config, &item->config))
			return &m->result->places[i];
	if (properties_cover(m->winner, item->properties) &&
	    filter_check_properties(&m->result->filter, item->properties, &ignored) == 0)
		return &m->result->places[0];
	return NULL;
}

/* Where a single trial belongs in @list, or -1 if it would answer under no filter there. */
static ssize_t position_of_trial(const struct ranking *list, const struct ranked_config *trial)
{
	size_t at = 0;

	for (size_t i = 0; i < list->count; i++)
		if (config_equal(&list->items[i].config, &trial->config))
			return -1;
	for (; at < list->count; at++) {
		if (!trial->trial && CLEAR_LEAD * trial->rank.score < list->items[at].rank.score)
			break;
		if (properties_cover(list->items[at].properties, trial->properties))
			return -1;
	}
	return (ssize_t)at;
}

static int read_ranks(struct merging *m, const struct digest *series)
{
	struct key prefix = key_of_digest(series);
	autoscan scan = scan_of(m->txn, TABLE_RANKS, &prefix);
	struct ranked_config item = { 0 };
	int more;

	while ((more = rank_next(&scan, &item.rank)) > 0) {
		int status = rank_read_config(m->txn, &item.rank, m->workload, &item.config);
		ssize_t at = (ssize_t)m->before.count;

		if (status == ERR_NO_ANSWER)
			continue;
		if (status < 0 || find_properties(m, &item.config, &item.properties) < 0)
			return failure(m->txn->err);
		item.trial = place_of(m, &item);
		if (item.rank.tier != TIER_PLAYOFF)
			at = position_of_trial(&m->before, &item);
		if (at >= 0)
			insert(&m->before, (size_t)at, &item);
	}
	return more;
}

/* How many places go no later than @item did: those that beat it, in the race or clearly. */
static size_t places_up_to(const struct merging *m, const struct ranked_config *item)
{
	struct error ignored;
	/* The winner is the answer under its own filter, whatever a single trial has scored. */
	size_t count = filter_check_properties(&m->result->filter, item->properties, &ignored) == 0;

	if (item->trial) {
		count = (size_t)(item->trial - m->result->places) + 1;
		return properties_cover(m->winner, item->properties) ? MIN(count, m->result->served)
								     : count;
	}
	while (count < m->result->served &&
	       CLEAR_LEAD * m->result->places[count].score < item->rank.score)
		count++;
	return count;
}

static void add_places(const struct merging *m, size_t *added, size_t count, struct ranking *out)
{
	for (; *added < count; ++*added)
		insert(out, out->count,
		       &(struct ranked_config){ .trial = &m->result->places[*added] });
}

/* Its strings lie in the store, which is about to change. */
static void add_absent(struct ranked_config item, struct ranking *out)
{
	item.rank.config = xarena_strdup(&out->arena, item.rank.config);
	item.rank.timing = xarena_strdup(&out->arena, item.rank.timing);
	if (item.rank.properties)
		item.rank.properties = xarena_strdup(&out->arena, item.rank.properties);
	insert(out, out->count, &item);
}

static void merge(const struct merging *m, struct ranking *out)
{
	size_t added = 0;

	for (size_t i = 0; i < m->before.count; i++) {
		const struct ranked_config *item = &m->before.items[i];

		add_places(m, &added, places_up_to(m, item), out);
		if (!item->trial)
			add_absent(*item, out);
	}
	add_places(m, &added, m->result->served, out);
	/* Single trials that come last do so by their own ranks. */
	while (out->count > 0 && !out->items[out->count - 1].trial &&
	       out->items[out->count - 1].rank.tier == TIER_TRIAL)
		out->count--;
}

int ranking_after(struct txn *txn, const struct workload *workload, const struct digest *series,
		  const struct playoff_result *result, struct ranking *out)
{
	struct merging m = { .txn = txn, .workload = workload, .result = result };
	int status = find_properties(&m, &result->places[0].config, &m.winner);

	if (status == 0)
		status = read_ranks(&m, series);
	if (status == 0)
		merge(&m, out);
	ranking_free(&m.before);
	return status;
}
